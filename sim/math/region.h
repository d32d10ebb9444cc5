// The shapes of space that queries and views ask about.

#pragma once

#include <array>
#include <variant>

#include "sim/math/shapes.h"

namespace orrery {

// What a camera sees. Its planes are measured from `eye`, so they stay exact far from the origin.
struct Frustum {
  // A point is inside when dot(normal, point - eye) + offset >= 0. The normal is a unit vector.
  struct Plane {
    bool operator==(const Plane&) const = default;

    glm::dvec3 normal{0};
    double offset = 0;
  };

  // `facing` turns +Z to the line of sight (see Facing), `fov_degrees` is vertical, and `aspect` is
  // width over height.
  static Frustum Perspective(const glm::dvec3& eye, const glm::dquat& facing, double fov_degrees,
                             double aspect, double near, double far);
  static Frustum Orthographic(const glm::dvec3& eye, const glm::dquat& facing, double height,
                              double aspect, double near, double far);

  bool operator==(const Frustum&) const = default;

  glm::dvec3 eye{0};
  std::array<Plane, 6> planes;
  double depth = 0;  // From the eye to the far plane.
};

using Region = std::variant<Sphere, Box, Frustum>;

inline bool Touches(const Sphere& region, const Sphere& sphere) {
  const double reach = region.radius + sphere.radius;
  return LengthSquared(sphere.center - region.center) <= reach * reach;
}

inline bool Touches(const Box& region, const Sphere& sphere) {
  const glm::dvec3 nearest = glm::clamp(sphere.center, region.min, region.max);
  return LengthSquared(sphere.center - nearest) <= sphere.radius * sphere.radius;
}

// A sphere touches a frustum unless it lies wholly behind one of the planes.
inline bool Touches(const Frustum& region, const Sphere& sphere) {
  const glm::dvec3 center = sphere.center - region.eye;
  for (const Frustum::Plane& plane : region.planes) {
    if (glm::dot(plane.normal, center) + plane.offset < -sphere.radius) return false;
  }
  return true;
}

inline bool Touches(const Region& region, const Sphere& sphere) {
  return std::visit([&](const auto& shape) { return Touches(shape, sphere); }, region);
}

// How far `sphere` is from touching `region`: negative if it does. Moving or resizing the sphere by
// some distance changes this by no more.
double Gap(const Region& region, const Sphere& sphere);

// The most that any sphere's Gap differs between two regions. It is infinite unless they have the
// same kind and face the same way.
double Displacement(const Region& from, const Region& to);

// Where distances are measured from: a sphere's or box's centre, a frustum's eye.
glm::dvec3 FocusOf(const Region& region);

// A sphere's radius, half a box's longest side, a frustum's depth.
double SizeOf(const Region& region);

// `region` with every face pushed out by `margin`.
Region Grown(const Region& region, double margin);

// `region`, given in the space of something at `position` and `rotation`, in the space around it.
// A box stays along the axes: it moves, and does not turn.
Region Carried(const Region& region, const glm::dvec3& position, const glm::dquat& rotation);

}  // namespace orrery
