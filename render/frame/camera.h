#pragma once

#include <cstdint>

#include "sim/math/region.h"
#include "sim/math/vectors.h"

namespace orrery::render {

enum class Projection : uint8_t { kPerspective, kOrthographic, kLast = kOrthographic };

// In each function, `aspect` is the picture's width over its height.
// Render workers get its members by position, so add new ones at the end.
struct Camera {
  static Camera LookingAt(const glm::dvec3& eye, const glm::dvec3& target);

  glm::dvec3 forward() const { return facing * glm::dvec3(0, 0, 1); }
  glm::dvec3 up() const { return facing * glm::dvec3(0, 1, 0); }
  glm::dvec3 right() const { return facing * glm::dvec3(-1, 0, 0); }

  Frustum ToFrustum(double aspect) const;

  // World to view space, as OpenGL has it: +X right, +Y up, looking along -Z.
  glm::dmat4 ViewMatrix() const;
  // View to clip space, as OpenGL has it: +Y up, and depth from -1 at `near` to 1 at `far`.
  glm::dmat4 ProjectionMatrix(double aspect) const;

  // How many metres the picture spans from top to bottom, `depth` metres along the line of sight.
  double HeightAt(double depth) const;

  bool operator==(const Camera&) const = default;

  glm::dvec3 eye{0};
  glm::dquat facing{1, 0, 0, 0};  // Turns +Z to the line of sight; see Facing.
  Projection projection = Projection::kPerspective;
  double fov_degrees = 45;  // Perspective: vertical, above 0 and below 180.
  double height = 2;        // Orthographic: metres from top to bottom.
  // 0 < near < far. Depth is finest when `near` is as large as the scene allows.
  double near = 0.1;
  double far = 1000;
};

}  // namespace orrery::render
