// Moves a capsule along a ray until it touches a convex shape.

#pragma once

#include <array>
#include <optional>

#include "sim/collision/oriented_box.h"

namespace orrery {

// All that is within `radius` of a segment, about the segment's middle. With no axis it is a
// sphere.
struct Capsule {
  // The radius of the sphere around it.
  double reach() const { return radius + glm::length(half_axis); }

  double radius = 0;  // Above 0.
  glm::dvec3 half_axis{0};
};

struct SweepHit {
  SurfaceHit surface;   // How far the capsule has moved, and the normal from the shape towards it.
  glm::dvec3 point{0};  // On the shape.
};

// Its corners may lie on one line, or in one point.
using Triangle = std::array<glm::dvec3, 3>;

// Where `capsule`, whose middle follows `ray`, first touches a shape that it then runs into. So it
// slides along a surface that it only touches, and leaves one that it overlaps, but it hits at 0 if
// it starts to go deeper. As a ray does, it passes out of a shape in which its segment starts.
std::optional<SweepHit> Sweep(const Capsule& capsule, const Ray& ray, const Triangle& triangle);
std::optional<SweepHit> Sweep(const Capsule& capsule, const Ray& ray, const OrientedBox& box);

}  // namespace orrery
