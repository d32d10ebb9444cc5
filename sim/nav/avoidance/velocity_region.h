#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>

#include "sim/math/vectors.h"

namespace orrery::nav {

// The velocities whose part along `normal`, a unit vector, is at least `least`.
struct HalfPlane {
  bool Admits(const glm::vec2& velocity) const {
    return glm::dot(normal, velocity) >= least - 1e-5F;
  }

  glm::vec2 normal{0};
  float least = 0;
};

// A disc of velocities, cut down by one half-plane after another, and the velocity in it that is
// nearest to a wish. This is incremental linear programming: if a cut removes the best velocity,
// the new best lies on that cut.
class VelocityRegion {
 public:
  // `wish` is no faster than `max_speed`.
  VelocityRegion(const glm::vec2& wish, float max_speed)
      : wish_(wish), max_speed_(max_speed), best_(wish) {}

  const glm::vec2& best() const { return best_; }

  // A cut that would leave nothing is ignored, so earlier ones take precedence. Returns whether it
  // was made.
  bool Cut(const HalfPlane& plane);

 private:
  std::optional<glm::vec2> BestOn(const HalfPlane& plane) const;

  glm::vec2 wish_;
  float max_speed_;
  glm::vec2 best_;
  absl::InlinedVector<HalfPlane, 24> planes_;
};

}  // namespace orrery::nav
