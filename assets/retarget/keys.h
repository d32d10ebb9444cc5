// The times at which a clip is retargeted, and the tracks that the poses become.

#pragma once

#include <span>
#include <vector>

#include "sim/model/rig.h"
#include "sim/model/sampling.h"

namespace orrery::assets::retarget {

struct KeyTime {
  float time = 0;
  Side side = Side::kAfter;  // Where the clip jumps, a time comes twice.
};

// From 0 to the duration of a baked clip: its own frames, and more where they are far apart.
std::vector<KeyTime> KeyTimesOf(const Clip& clip);

// Gathers one pose after another. The skeleton outlives it.
class TrackWriter {
 public:
  // Each of `driven` gets a rotation track even if it stays at rest, so that the clip overrules the
  // layers beneath it. `pose` holds what the other nodes keep.
  TrackWriter(const Skeleton& skeleton, std::span<const int> driven,
              std::span<const NodeTransform> pose);

  void Add(float time, std::span<const NodeTransform> locals);
  // A track whose value never changes is cut to its ends.
  std::vector<Track> Finish() &&;

 private:
  const Skeleton& skeleton_;
  std::vector<Track> tracks_;
};

}  // namespace orrery::assets::retarget
