// Geometry seen from above. A planar point holds the world's x and z.

#pragma once

#include <algorithm>
#include <limits>

#include "sim/math/vectors.h"

namespace orrery::nav {

inline glm::dvec2 Planar(const glm::dvec3& point) { return {point.x, point.z}; }
inline glm::dvec3 AtHeight(const glm::dvec2& point, double y) { return {point.x, y, point.y}; }

// Positive if `b` points to the left of `a`. Here, left is the side to which x turns into z.
template <typename T>
T Cross(const glm::vec<2, T>& a, const glm::vec<2, T>& b) {
  return a.x * b.y - a.y * b.x;
}

template <typename T>
glm::vec<2, T> LeftOf(const glm::vec<2, T>& direction) {
  return {-direction.y, direction.x};
}

inline glm::dvec2 NearestOnSegment(const glm::dvec2& a, const glm::dvec2& b,
                                   const glm::dvec2& point) {
  const glm::dvec2 way = b - a;
  const double square = glm::dot(way, way);
  return square == 0 ? a : a + way * std::clamp(glm::dot(point - a, way) / square, 0.0, 1.0);
}

// Along the axes. It starts empty.
struct Rectangle {
  static Rectangle Around(const glm::dvec2& center, double reach) {
    return {center - reach, center + reach};
  }

  void Include(const glm::dvec2& point) {
    min = glm::min(min, point);
    max = glm::max(max, point);
  }
  void Include(const Rectangle& other) {
    min = glm::min(min, other.min);
    max = glm::max(max, other.max);
  }
  Rectangle Expanded(double margin) const { return {min - margin, max + margin}; }

  bool Overlaps(const Rectangle& other) const {
    return min.x <= other.max.x && other.min.x <= max.x && min.y <= other.max.y &&
           other.min.y <= max.y;
  }
  bool Contains(const glm::dvec2& point) const { return Overlaps({point, point}); }
  bool IsCrossedBy(const glm::dvec2& a, const glm::dvec2& b) const {
    if (!Overlaps({glm::min(a, b), glm::max(a, b)})) return false;
    const glm::dvec2 normal = LeftOf(b - a);
    return std::abs(glm::dot(normal, min + max - 2.0 * a)) <= glm::dot(glm::abs(normal), max - min);
  }
  double DistanceTo(const glm::dvec2& point) const {
    return glm::distance(point, glm::clamp(point, min, max));
  }

  bool operator==(const Rectangle&) const = default;

  glm::dvec2 min{std::numeric_limits<double>::infinity()};
  glm::dvec2 max{-std::numeric_limits<double>::infinity()};
};

}  // namespace orrery::nav
