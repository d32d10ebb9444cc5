#include "proto/wire/compact/track.h"

#include <cmath>

namespace orrery::wire {
namespace {

// Unlike std::llround, this is inlined.
int64_t Rounded(double value) { return static_cast<int64_t>(value + std::copysign(0.5, value)); }

}  // namespace

glm::dvec3 GridPoint::Position() const {
  return glm::dvec3(position[0], position[1], position[2]) / kStepsPerMetre;
}

glm::dquat GridPoint::Rotation() const {
  const glm::dvec3 p = glm::dvec3(rotation[0], rotation[1], rotation[2]) / (1.0 * kRotationSteps);
  const double square = LengthSquared(p);
  return {(1 - square) / (1 + square), p * (2 / (1 + square))};
}

std::optional<GridPoint> ToGrid(const Transform& transform) {
  const glm::dquat& rotation = transform.rotation;
  // Without a branch on the sign, which is anybody's guess. Adding 0 makes -0 count as positive.
  const double factor = std::copysign(kRotationSteps, rotation.w + 0) / (1 + std::abs(rotation.w));
  const glm::dvec3 turn = glm::dvec3(rotation.x, rotation.y, rotation.z) * factor;
  const glm::dvec3 steps = transform.position * kStepsPerMetre;
  GridPoint point;
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    const bool fits =
        std::abs(steps[axis]) < kMaxPositionSteps && std::abs(turn[axis]) < kRotationSteps + 0.5;
    if (!fits) return std::nullopt;
    point.position[axis] = Rounded(steps[axis]);
    point.rotation[axis] = static_cast<int16_t>(Rounded(turn[axis]));
  }
  return point;
}

}  // namespace orrery::wire
