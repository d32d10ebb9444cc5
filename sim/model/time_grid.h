#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/model/track.h"

namespace orrery {

// A moment between two frames.
struct Cursor {
  uint32_t frame = 0;
  float amount = 0;  // Of the way to the next frame.
};

// The times of a clip's frames. Between frames, a straight line is close enough to every track.
class TimeGrid {
 public:
  // At least two times, in order. Where values jump, a time comes twice.
  explicit TimeGrid(std::vector<float> times);

  const std::vector<float>& times() const { return times_; }

  Cursor Locate(float time) const {
    // Instances are at unrelated phases, so a search that branched would mispredict at every step.
    // A table narrows it to a window of fixed size, which usually takes one or two steps.
    uint32_t frame = window_starts_[BucketOf(time)];
    for (uint32_t count = window_size_; count > 1; count -= count / 2) {
      frame += static_cast<uint32_t>(times_[frame + count / 2] <= time) * (count / 2);
    }
    const float start = times_[frame];
    const float end = times_[frame + 1];
    if (time >= end) return {frame, 1};
    return {frame, time > start ? (time - start) / (end - start) : 0};
  }

 private:
  // Buckets divide the time from 0 to the last frame evenly.
  size_t BucketOf(float time) const {
    return static_cast<int64_t>(std::clamp(time * buckets_per_second_, 0.0F, last_bucket_));
  }

  std::vector<float> times_;
  std::vector<uint32_t> window_starts_;  // For each bucket, the first frame to search.
  uint32_t window_size_ = 1;
  float buckets_per_second_ = 0;
  float last_bucket_ = 0;
};

// The times at which to sample a track so that straight lines follow it: its keys, more between
// them where it curves, and a time twice where it jumps. Empty if its value never changes.
std::vector<float> FrameTimes(const Track& track);

// All the frames of several lists of frame times, as the times of one grid.
std::vector<float> MergeFrameTimes(std::span<const std::vector<float>* const> lists);

}  // namespace orrery
