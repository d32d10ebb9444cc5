#include "assets/retarget/humanoid/geometry.h"

#include <algorithm>
#include <glm/matrix.hpp>

namespace orrery::assets::retarget {

glm::dvec3 DirectionOf(const glm::dvec3& vector) {
  const double length = glm::length(vector);
  return length > 1e-12 ? vector / length : glm::dvec3(0);
}

glm::dvec3 Across(const glm::dvec3& vector, const glm::dvec3& axis) {
  return vector - axis * glm::dot(vector, axis);
}

glm::dvec3 NearestAxis(const glm::dvec3& vector) {
  int axis = 1;
  for (const int other : {2, 0}) {
    if (std::abs(vector[other]) > std::abs(vector[axis])) axis = other;
  }
  glm::dvec3 nearest(0);
  nearest[axis] = vector[axis] < 0 ? -1 : 1;
  return nearest;
}

glm::dquat ShortestArc(const glm::dvec3& from, const glm::dvec3& to) {
  const glm::dvec3 a = DirectionOf(from);
  const glm::dvec3 b = DirectionOf(to);
  return a == glm::dvec3(0) || b == glm::dvec3(0) ? kNoTurn : glm::dquat(a, b);
}

glm::dquat NearestAxisRotation(const glm::dquat& rotation) {
  const glm::dvec3 up = NearestAxis(rotation * glm::dvec3(0, 1, 0));
  return Facing(NearestAxis(Across(rotation * glm::dvec3(0, 0, 1), up)), up);
}

double RadiansBetween(const glm::dquat& a, const glm::dquat& b) {
  return 2 * std::acos(std::min(1.0, std::abs(glm::dot(glm::normalize(a), glm::normalize(b)))));
}

std::vector<glm::dmat4> ModelMatrices(const Skeleton& skeleton,
                                      std::span<const NodeTransform> locals) {
  std::vector<glm::dmat4> matrices;
  matrices.reserve(locals.size());
  for (int node = 0; node < skeleton.size(); ++node) {
    const int parent = skeleton.parents[node];
    const glm::dmat4 local(locals[node].ToMatrix());
    matrices.push_back(parent == kNone ? local : matrices[parent] * local);
  }
  return matrices;
}

glm::quat LocalRotation(const glm::dmat4& parent, const glm::dmat3& basis, const glm::vec3& scale) {
  glm::dmat3 local = glm::inverse(glm::dmat3(parent)) * basis;
  for (int axis = 0; axis < 3; ++axis) {
    if (scale[axis] < 0) local[axis] = -local[axis];
    if (!IsFinite(local[axis])) return glm::quat(kNoTurn);
  }
  return glm::quat(RotationOf(glm::dmat4(local)));
}

}  // namespace orrery::assets::retarget
