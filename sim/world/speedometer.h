#pragma once

#include "sim/math/time.h"
#include "sim/world/motion/placement.h"

namespace orrery {

// How fast an entity goes over the ground, for its locomotion. The ground is its parent's space, so
// one that stands on a moving platform stands still.
//
// A glide or a motion states its speed, and when that will change. An entity that is fed positions
// states nothing, so its speed comes from its last two samples, and expires.
class Speedometer {
 public:
  struct Reading {
    double speed = 0;       // In the model's metres a second. Negative is backward.
    double until = kNever;  // The world time at which to read it again.
  };

  explicit Speedometer(double tick_hz) : tick_seconds_(1 / tick_hz) {}

  // Learns which way the locomotion's clips walk, and how fast they can.
  void Calibrate(const Blend& locomotion, const Rig& rig);

  // Call it after each change of the placement.
  void NoteChange(const Placement& placement, double now);

  // `time` is no earlier than the last change.
  Reading Read(const Placement& placement, double time) const;

 private:
  Reading ReadMotions(const Placement& placement, double time) const;
  void AddSample(const Transform& transform, double now);
  // Converts a level velocity in the parent's space.
  double SpeedOf(const glm::dvec3& velocity, const Transform& transform) const;

  double tick_seconds_;
  glm::dvec3 forward_{0, 0, 1};  // In model space.
  double top_speed_ = 0;         // A faster jump is a teleport.

  // The last sample.
  glm::dvec3 position_{0};
  glm::dquat rotation_{1, 0, 0, 0};
  double sample_time_ = -kNever;
  double interval_ = 0;  // Since the one before it, or 0.

  // The speed is the ratio of these sums, in which earlier intervals count only if they are uneven.
  double distance_ = 0;
  double seconds_ = 0;
  int uneven_samples_ = 0;  // For so many more, the intervals count as uneven.
  double expiry_ = -kNever;
};

}  // namespace orrery
