#pragma once

#include <optional>
#include <span>

#include "sim/math/time.h"
#include "sim/world/motion/placement.h"

namespace orrery::nav {

// Where an agent's feet are at each time: at one point, or on a path. It is the part of a root's
// placement that navigation writes.
class Trajectory {
 public:
  struct Manner {
    double speed = 0;
    LoopMode loop = LoopMode::kOnce;
    bool faces_forward = true;
  };

  Trajectory() = default;
  explicit Trajectory(const glm::dvec3& position) : origin_(position) {}
  // `points` are in the world, and are at least one.
  Trajectory(std::span<const glm::dvec3> points, const Manner& manner, double start_time);
  static Trajectory Of(const Placement& placement);

  // `placement` with this in place of its position and its path. The entity turns from the rotation
  // that it has at `now`.
  Placement Into(const Placement& placement, double now) const;

  Route::Spot SpotAt(double time) const;
  glm::dvec3 PositionAt(double time) const { return SpotAt(time).position; }
  double TimeAtDistance(double distance) const;

  bool has_path() const { return motion_.has_value(); }
  bool loops() const { return has_path() && path().loop != LoopMode::kOnce; }
  double speed() const { return has_path() ? path().speed : 0; }
  double end_time() const { return end_time_; }

  void Prefetch() const {
    if (has_path()) path().route.Prefetch();
  }

  bool operator==(const Trajectory&) const = default;

 private:
  const Path& path() const { return *std::get_if<Path>(&motion_->kind); }

  glm::dvec3 origin_{0};
  double end_time_ = -kNever;
  std::optional<Motion> motion_;
};

}  // namespace orrery::nav
