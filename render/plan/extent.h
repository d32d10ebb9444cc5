// Boxes in floats. "Scene space" is the world's axes with the eye at the origin: positions are
// subtracted in doubles before they become floats, so nothing shakes far from the world's origin.

#pragma once

#include <limits>

#include "render/plan/float4.h"
#include "sim/math/region.h"
#include "sim/math/vectors.h"

namespace orrery::render {

// Along the axes. It starts empty.
struct Extent {
  bool empty() const { return min.x > max.x; }
  glm::vec3 center() const { return (min + max) * 0.5F; }
  glm::vec3 half() const { return (max - min) * 0.5F; }
  glm::vec3 corner(int i) const {
    return {i & 1 ? max.x : min.x, i & 2 ? max.y : min.y, i & 4 ? max.z : min.z};
  }

  void Include(const Extent& other) {
    min = glm::min(min, other.min);
    max = glm::max(max, other.max);
  }

  // Whether it is low and wide, as ground is.
  bool IsFlat() const { return half().y <= 0.15F * glm::max(half().x, half().z); }

  Extent Grown(float margin) const { return {min - margin, max + margin}; }

  // From the origin to the nearest point.
  float Distance() const { return glm::length(glm::clamp(glm::vec3(0), min, max)); }

  // How far it reaches along a unit vector.
  float Farthest(const glm::vec3& direction) const {
    return glm::dot(center(), direction) + glm::dot(half(), glm::abs(direction));
  }
  float Nearest(const glm::vec3& direction) const { return -Farthest(-direction); }

  glm::vec3 min{std::numeric_limits<float>::infinity()};
  glm::vec3 max{-std::numeric_limits<float>::infinity()};
};

// The box around `extent`, which is not empty, under an affine matrix.
inline Extent operator*(const glm::mat4& matrix, const Extent& extent) {
  const Float4 center = TransformedPoint(matrix, extent.center());
  const glm::vec3 half = extent.half();
  const Float4 reach = Abs(ToFloat4(matrix[0])) * half.x + Abs(ToFloat4(matrix[1])) * half.y +
                       Abs(ToFloat4(matrix[2])) * half.z;
  return {ToVec4(center - reach), ToVec4(center + reach)};
}

// `extent` is in the scene space of the frustum's eye.
inline bool Touches(const Frustum& frustum, const Extent& extent) {
  for (const Frustum::Plane& plane : frustum.planes) {
    if (extent.Farthest(plane.normal) + plane.offset < 0) return false;
  }
  return true;
}

}  // namespace orrery::render
