// Motions act on top of an entity's transform. Each is a function of the seconds since its start,
// by the formulas of docs/worlds.md.

#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <variant>
#include <vector>

#include "sim/anim/controller.h"
#include "sim/base/sparse.h"
#include "sim/math/transform.h"
#include "sim/world/motion/route.h"

namespace orrery {

// Sways along an axis of the parent's space.
struct Oscillate {
  bool operator==(const Oscillate&) const = default;

  glm::dvec3 axis{0, 1, 0};
  double amplitude = 0;
  double period_seconds = 1;
  double phase_degrees = 0;
};

// Turns about an axis through a pivot, both in the entity's own space.
struct Spin {
  bool operator==(const Spin&) const = default;

  glm::dvec3 axis{0, 1, 0};
  double degrees_per_second = 0;
  Sparse<glm::dvec3> pivot;
  double phase_degrees = 0;
};

struct Linear {
  bool operator==(const Linear&) const = default;

  glm::dvec3 velocity{0};  // In the parent's space.
};

// Follows points, which are offsets from the entity's position in the parent's space.
struct Path {
  struct Progress {
    double earlier_rounds = 0;  // Their length.
    double distance = 0;        // In this round. For ping-pong, the way back is the second half.
  };

  // A repeating path is closed. `points` are finite, and at least one.
  static Path Through(std::span<const glm::dvec3> points, double speed,
                      LoopMode loop = LoopMode::kRepeat, bool smooth = false,
                      bool face_forward = false);

  Progress ProgressAfter(double seconds) const;

  // Where it is, and which way it is going.
  Route::Spot SpotAfter(double seconds) const;

  bool operator==(const Path&) const = default;

  Route route;
  double speed = 1;
  double start_distance = 0;
  LoopMode loop = LoopMode::kRepeat;
  bool face_forward = false;  // The heading takes the place of the entity's rotation.
  // If positive, facing forward is upright and smooth: a turn takes this long.
  double turn_seconds = 0;
};

struct Motion {
  using Kind = std::variant<Oscillate, Spin, Linear, Path>;

  // Moves `transform` as the motion has by the world time `time`. Before its start it waits.
  void Apply(double time, Transform& transform) const;

  // The world time from which it changes nothing more; often infinity.
  double EndTime() const;

  // The world time at which a path that is followed once reaches its end; otherwise infinity.
  double ArrivalTime() const;

  bool operator==(const Motion&) const = default;

  Kind kind;
  double start_time = 0;
};

// A motion as a command gives it: not yet checked, and starting now unless it says otherwise.
struct NewMotion {
  Motion::Kind kind;
  std::optional<double> start_time;
};

// Checks `motion`, and normalises its axis.
absl::StatusOr<Motion> Start(const NewMotion& motion, double now);

// If `next` is `previous` at another rate, makes it go on from the phase that `previous` has
// reached when `next` starts, and returns true.
bool CarryPhase(const Motion& previous, Motion& next);

}  // namespace orrery
