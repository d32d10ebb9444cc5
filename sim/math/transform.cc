#include "sim/math/transform.h"

#include <algorithm>
#include <array>
#include <functional>

namespace orrery {
namespace {

// The unit vector at right angles to the unit vector `axis` that is nearest to `hint`.
glm::dvec3 Perpendicular(const glm::dvec3& axis, const glm::dvec3& hint) {
  const glm::dvec3 rest = hint - axis * glm::dot(axis, hint);
  if (LengthSquared(rest) > 1e-18 * LengthSquared(hint)) return glm::normalize(rest);
  return Perpendicular(axis, std::abs(axis.z) < 0.9 ? glm::dvec3(0, 0, 1) : glm::dvec3(0, 1, 0));
}

}  // namespace

Transform RelativeTo(const Transform& parent, const Transform& world) {
  const glm::dquat undo = glm::conjugate(parent.rotation);
  return {undo * (world.position - parent.position) / parent.scale,
          glm::normalize(undo * world.rotation), world.scale / parent.scale};
}

Transform Decompose(const glm::dmat4& matrix) {
  glm::dmat3 basis(matrix);
  glm::dvec3 scale(glm::length(basis[0]), glm::length(basis[1]), glm::length(basis[2]));
  if (glm::determinant(basis) < 0) {
    scale.x = -scale.x;
    basis[0] = -basis[0];
  }

  // The longest axes are the most trustworthy, and the shortest follows from them.
  std::array<int, 3> axes = {0, 1, 2};
  std::ranges::sort(axes, {}, [&](int axis) { return std::pair(-std::abs(scale[axis]), axis); });
  const auto [first, second, third] = axes;
  if (scale[first] == 0) return {.position = matrix[3], .scale = scale};
  basis[first] = glm::normalize(basis[first]);
  basis[second] = Perpendicular(basis[first], basis[second]);
  basis[third] = glm::cross(basis[(third + 1) % 3], basis[(third + 2) % 3]);
  return {matrix[3], glm::normalize(glm::quat_cast(basis)), scale};
}

glm::dquat Facing(const glm::dvec3& forward, const glm::dvec3& up) {
  const glm::dvec3 z = glm::normalize(forward);
  const glm::dvec3 y = Perpendicular(z, up);
  return glm::normalize(glm::quat_cast(glm::dmat3(glm::cross(y, z), y, z)));
}

}  // namespace orrery
