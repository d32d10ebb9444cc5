// Rotations and poses, as finding a humanoid and moving one both need them.

#pragma once

#include <span>
#include <vector>

#include "sim/math/transform.h"
#include "sim/model/rig.h"

namespace orrery::assets::retarget {

inline constexpr glm::dquat kNoTurn{1, 0, 0, 0};

inline glm::dvec3 OriginOf(const glm::dmat4& matrix) { return matrix[3]; }
inline glm::dquat RotationOf(const glm::dmat4& matrix) { return Decompose(matrix).rotation; }

// At unit length, or zero if it has no direction.
glm::dvec3 DirectionOf(const glm::dvec3& vector);
// The part of `vector` that is at right angles to the unit vector `axis`.
glm::dvec3 Across(const glm::dvec3& vector, const glm::dvec3& axis);
// The one of +X, -X, +Y and so on that is nearest to `vector`.
glm::dvec3 NearestAxis(const glm::dvec3& vector);

// The least turn from one direction to another. It is none if either is zero.
glm::dquat ShortestArc(const glm::dvec3& from, const glm::dvec3& to);
// The nearest of the 24 rotations that take axes to axes, which is how conventions differ.
glm::dquat NearestAxisRotation(const glm::dquat& rotation);
double RadiansBetween(const glm::dquat& a, const glm::dquat& b);

// For each node, its matrix in model space.
std::vector<glm::dmat4> ModelMatrices(const Skeleton& skeleton,
                                      std::span<const NodeTransform> locals);

// The local rotation that gives a node of local scale `scale` the axes `basis` in model space. It
// holds under mirrored parents too.
glm::quat LocalRotation(const glm::dmat4& parent, const glm::dmat3& basis, const glm::vec3& scale);

}  // namespace orrery::assets::retarget
