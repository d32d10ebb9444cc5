#include "sim/nav/avoidance/velocity_region.h"

#include <algorithm>
#include <cmath>

#include "sim/nav/mesh/planar.h"

namespace orrery::nav {

bool VelocityRegion::Cut(const HalfPlane& plane) {
  if (plane.least <= -max_speed_) return true;
  if (!plane.Admits(best_)) {
    const std::optional<glm::vec2> best = BestOn(plane);
    if (!best) return false;
    best_ = *best;
  }
  planes_.push_back(plane);
  return true;
}

// The cut's line is foot + t * along. The disc and each earlier cut narrow the range of t.
std::optional<glm::vec2> VelocityRegion::BestOn(const HalfPlane& plane) const {
  constexpr float kParallel = 1e-6F;
  if (plane.least > max_speed_) return std::nullopt;
  const glm::vec2 foot = plane.normal * plane.least;
  const glm::vec2 along = LeftOf(plane.normal);
  float high = std::sqrt(max_speed_ * max_speed_ - plane.least * plane.least);
  float low = -high;
  for (const HalfPlane& earlier : planes_) {
    const float rate = glm::dot(earlier.normal, along);
    const float needed = earlier.least - glm::dot(earlier.normal, foot);
    if (rate > kParallel) {
      low = std::max(low, needed / rate);
    } else if (rate < -kParallel) {
      high = std::min(high, needed / rate);
    } else if (needed > kParallel) {
      return std::nullopt;
    }
  }
  if (low > high + kParallel) return std::nullopt;
  return foot + along * std::max(low, std::min(glm::dot(wish_, along), high));
}

}  // namespace orrery::nav
