#pragma once

#include <limits>

#include "sim/math/transform.h"
#include "sim/math/vectors.h"

namespace orrery {

struct Sphere {
  bool operator==(const Sphere&) const = default;

  glm::dvec3 center{0};
  double radius = 0;
};

// Along the axes. It starts empty.
struct Box {
  bool empty() const { return min.x > max.x; }
  glm::dvec3 center() const { return (min + max) * 0.5; }
  glm::dvec3 size() const { return max - min; }

  void Include(const glm::dvec3& point) {
    min = glm::min(min, point);
    max = glm::max(max, point);
  }
  void Include(const Box& other) {
    min = glm::min(min, other.min);
    max = glm::max(max, other.max);
  }

  bool operator==(const Box&) const = default;

  glm::dvec3 min{std::numeric_limits<double>::infinity()};
  glm::dvec3 max{-std::numeric_limits<double>::infinity()};
};

// The points origin + t * direction, for t from 0 to `length`. The direction is a unit vector.
struct Ray {
  glm::dvec3 origin{0};
  glm::dvec3 direction{0, 0, 1};
  double length = std::numeric_limits<double>::infinity();
  double radius = 0;  // A thick ray also holds all that is this near to those points.
};

// A sphere that holds `sphere` wherever `transform` takes it.
inline Sphere operator*(const Transform& transform, const Sphere& sphere) {
  return {transform.Apply(sphere.center), sphere.radius * MaxComponent(glm::abs(transform.scale))};
}

// The box around `box` under an affine matrix. An empty box stays empty.
inline Box operator*(const glm::dmat4& matrix, const Box& box) {
  if (box.empty()) return box;
  const glm::dvec3 center = matrix * glm::dvec4(box.center(), 1);
  glm::dvec3 reach(0);
  for (int axis = 0; axis < 3; ++axis) {
    reach += glm::abs(glm::dvec3(matrix[axis])) * (box.size()[axis] / 2);
  }
  return {center - reach, center + reach};
}

}  // namespace orrery
