// Where a ray enters a shape: the distance along it, 0 if it starts inside, or nothing if it
// misses.

#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "sim/math/shapes.h"

namespace orrery {

inline std::optional<double> Entry(const Ray& ray, const Sphere& sphere) {
  // By the point of closest approach, because the quadratic formula cancels on long rays.
  const glm::dvec3 to_center = sphere.center - ray.origin;
  const double closest = glm::dot(to_center, ray.direction);
  const double radius = sphere.radius + ray.radius;
  const double half_chord_squared =
      radius * radius - LengthSquared(to_center - ray.direction * closest);
  if (!(half_chord_squared >= 0)) return std::nullopt;
  const double half_chord = std::sqrt(half_chord_squared);
  if (closest + half_chord < 0 || closest - half_chord > ray.length) return std::nullopt;
  return std::max(closest - half_chord, 0.0);
}

// The box is not empty, and may be flat. A thick ray is taken to have a square section.
inline std::optional<double> Entry(const Ray& ray, const Box& box) {
  double enter = 0;
  double leave = ray.length;
  for (int axis = 0; axis < 3; ++axis) {
    const double to_min = box.min[axis] - ray.radius - ray.origin[axis];
    const double to_max = box.max[axis] + ray.radius - ray.origin[axis];
    const double step = ray.direction[axis];
    if (step == 0) {
      if (to_min > 0 || to_max < 0) return std::nullopt;
      continue;
    }
    enter = std::max(enter, (step > 0 ? to_min : to_max) / step);
    leave = std::min(leave, (step > 0 ? to_max : to_min) / step);
  }
  if (enter > leave) return std::nullopt;
  return enter;
}

}  // namespace orrery
