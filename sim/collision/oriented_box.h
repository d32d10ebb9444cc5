#pragma once

#include <optional>

#include "sim/math/shapes.h"

namespace orrery {

// Surfaces nearer than this many metres touch, so that rounding does not decide whether a crate
// stands on a floor.
inline constexpr double kTouchingDistance = 1e-6;

// A box under any affine matrix: it may be sheared, mirrored, or flattened to a sheet, a line or a
// point. Nothing here inverts a matrix, so all of those are ordinary.
struct OrientedBox {
  static OrientedBox Of(const Box& box, const glm::dmat4& matrix);

  // Along the world's axes, with room for kTouchingDistance.
  Box Bounds() const;

  glm::dvec3 center{0};
  glm::dmat3 half_edges{0};  // From the centre to three faces that meet.
};

struct SurfaceHit {
  double distance = 0;
  glm::dvec3 normal{0};  // A unit vector, on the side that the ray comes from.
};

bool Touches(const OrientedBox& a, const OrientedBox& b);

// A point in the middle of what two boxes that touch have in common.
glm::dvec3 CommonPoint(const OrientedBox& a, const OrientedBox& b);

// Where `ray` enters `box`. A ray that starts inside does not.
std::optional<SurfaceHit> Hit(const Ray& ray, const OrientedBox& box);

}  // namespace orrery
