// A box is the set of points that lie within its shadow on every axis. It is enough to look along
// the axes at right angles to two edges, and for two boxes, to any two edges of either.

#include "sim/collision/oriented_box.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <limits>

namespace orrery {
namespace {

// Half the length of the box's shadow on `axis`, in units of the axis's length.
double ReachAlong(const OrientedBox& box, const glm::dvec3& axis) {
  return std::abs(glm::dot(box.half_edges[0], axis)) + std::abs(glm::dot(box.half_edges[1], axis)) +
         std::abs(glm::dot(box.half_edges[2], axis));
}

bool IsFlat(const OrientedBox& box) {
  const glm::dmat3& edges = box.half_edges;
  const double volume = glm::determinant(edges);
  return volume * volume <=
         1e-12 * LengthSquared(edges[0]) * LengthSquared(edges[1]) * LengthSquared(edges[2]);
}

// Whether test(axis) holds for every axis that could bound the boxes. Axes have any length but 0.
template <typename Test>
bool OnEveryAxis(std::initializer_list<const OrientedBox*> boxes, Test test) {
  std::array<glm::dvec3, 9> edges;
  size_t count = 0;
  bool all_flat = true;
  for (const OrientedBox* box : boxes) {
    for (int i = 0; i < 3; ++i) edges[count++] = box->half_edges[i];
    all_flat = all_flat && IsFlat(*box);
  }
  // Edges in one plane give no axis within it. The world's axes stand in for the missing ones.
  for (int i = 0; all_flat && i < 3; ++i) edges[count++] = glm::dmat3(1)[i];

  for (size_t second = 1; second < count; ++second) {
    for (size_t first = 0; first < second; ++first) {
      const glm::dvec3 axis = glm::cross(edges[first], edges[second]);
      if (LengthSquared(axis) > 0 && !test(axis)) return false;
    }
  }
  return true;
}

// Calls visit(point) with both ends of the part of each edge of `box` that lies in `other`.
template <typename Visit>
void ClipEdges(const OrientedBox& box, const OrientedBox& other, Visit visit) {
  for (int edge = 0; edge < 12; ++edge) {
    const int along = edge / 4;
    const glm::dvec3& half = box.half_edges[along];
    const glm::dvec3 middle = box.center +
                              box.half_edges[(along + 1) % 3] * (edge % 2 == 0 ? -1.0 : 1.0) +
                              box.half_edges[(along + 2) % 3] * (edge % 4 < 2 ? -1.0 : 1.0);
    double low = -1;
    double high = 1;
    const bool crosses = OnEveryAxis({&other}, [&](const glm::dvec3& axis) {
      const double height = glm::dot(middle - other.center, axis);
      const double rise = glm::dot(half, axis);
      const double reach = ReachAlong(other, axis) + 2 * kTouchingDistance * glm::length(axis);
      if (rise == 0) return std::abs(height) <= reach;
      low = std::max(low, -height / rise - reach / std::abs(rise));
      high = std::min(high, -height / rise + reach / std::abs(rise));
      return low <= high;
    });
    if (!crosses) continue;
    visit(middle + half * low);
    visit(middle + half * high);
  }
}

}  // namespace

OrientedBox OrientedBox::Of(const Box& box, const glm::dmat4& matrix) {
  OrientedBox oriented{matrix * glm::dvec4(box.center(), 1), glm::dmat3(matrix)};
  for (int i = 0; i < 3; ++i) oriented.half_edges[i] *= box.size()[i] / 2;
  return oriented;
}

Box OrientedBox::Bounds() const {
  const glm::dvec3 reach = glm::abs(half_edges[0]) + glm::abs(half_edges[1]) +
                           glm::abs(half_edges[2]) + kTouchingDistance;
  return {center - reach, center + reach};
}

bool Touches(const OrientedBox& a, const OrientedBox& b) {
  const glm::dvec3 between = b.center - a.center;
  return OnEveryAxis({&a, &b}, [&](const glm::dvec3& axis) {
    const double gap =
        std::abs(glm::dot(between, axis)) - ReachAlong(a, axis) - ReachAlong(b, axis);
    return gap <= 0 || gap <= kTouchingDistance * glm::length(axis);
  });
}

// Each corner of the intersection is an end of a clipped edge, and their mean lies inside it.
glm::dvec3 CommonPoint(const OrientedBox& a, const OrientedBox& b) {
  glm::dvec3 sum(0);
  double count = 0;
  const auto add = [&](const glm::dvec3& corner) {
    sum += corner - a.center;
    ++count;
  };
  ClipEdges(a, b, add);
  ClipEdges(b, a, add);
  if (count > 0) return a.center + sum / count;
  // Two sharp corners can pass for touching a little further apart than their edges reach.
  const Box bounds = a.Bounds();
  const Box other = b.Bounds();
  return Box{glm::max(bounds.min, other.min), glm::min(bounds.max, other.max)}.center();
}

std::optional<SurfaceHit> Hit(const Ray& ray, const OrientedBox& box) {
  // The verdict is on the box grown by kTouchingDistance, and the distance is to the true face.
  double enter = -std::numeric_limits<double>::infinity();
  double leave = ray.length;
  SurfaceHit hit{enter};
  const bool crosses = OnEveryAxis({&box}, [&](const glm::dvec3& axis) {
    const glm::dvec3 normal = glm::normalize(glm::dot(axis, ray.direction) > 0 ? -axis : axis);
    const double height = glm::dot(ray.origin - box.center, normal);
    const double reach = ReachAlong(box, normal);
    const double descent = -glm::dot(ray.direction, normal);
    if (descent <= 0) return std::abs(height) <= reach + kTouchingDistance;
    if (const double at = (height - reach - kTouchingDistance) / descent; at > enter) {
      enter = at;
      hit = {(height - reach) / descent, normal};
    }
    leave = std::min(leave, (height + reach + kTouchingDistance) / descent);
    return enter <= leave;
  });
  if (!crosses || leave < 0 || hit.distance < -kTouchingDistance) return std::nullopt;
  hit.distance = std::clamp(hit.distance, 0.0, leave);
  return hit;
}

}  // namespace orrery
