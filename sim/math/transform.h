#pragma once

#include "sim/math/vectors.h"

namespace orrery {

// Scales, then rotates, then moves. The rotation is a unit quaternion.
template <typename T>
struct BasicTransform {
  glm::vec<3, T> Apply(const glm::vec<3, T>& point) const {
    return position + rotation * (scale * point);
  }

  glm::mat<4, 4, T> ToMatrix() const {
    const glm::mat<3, 3, T> basis = glm::mat3_cast(rotation);
    return {
        {basis[0] * scale.x, 0}, {basis[1] * scale.y, 0}, {basis[2] * scale.z, 0}, {position, 1}};
  }

  bool HasEvenScale() const { return scale.x == scale.y && scale.y == scale.z; }

  bool operator==(const BasicTransform&) const = default;

  glm::vec<3, T> position{0};
  glm::qua<T> rotation{1, 0, 0, 0};
  glm::vec<3, T> scale{1};
};

// An entity's, in its parent's space or the world's.
using Transform = BasicTransform<double>;
// A model node's, in its parent node's space.
using NodeTransform = BasicTransform<float>;

// `child`, carried by `parent`. Exact when the parent's scale is even; otherwise the product would
// shear.
template <typename T>
BasicTransform<T> operator*(const BasicTransform<T>& parent, const BasicTransform<T>& child) {
  return {parent.Apply(child.position), parent.rotation * child.rotation,
          parent.scale * child.scale};
}

// The transform that `parent` carries to `world`. The parent's scale is even and not zero.
Transform RelativeTo(const Transform& parent, const Transform& world);

// From `from` at 0 to `to` at 1, turning the short way at a steady rate.
template <typename T>
BasicTransform<T> Mix(const BasicTransform<T>& from, const BasicTransform<T>& to, T amount) {
  return {from.position + (to.position - from.position) * amount,
          glm::normalize(glm::slerp(from.rotation, to.rotation, amount)),
          from.scale + (to.scale - from.scale) * amount};
}

// The transform nearest to an affine matrix: shear is dropped, a mirror becomes a negative x scale,
// and a collapsed axis a zero scale.
Transform Decompose(const glm::dmat4& matrix);

// The rotation that turns +Z to `forward` and keeps +Y as near to `up` as it can. Any `forward`
// but zero will do, also one along `up`.
glm::dquat Facing(const glm::dvec3& forward, const glm::dvec3& up = {0, 1, 0});

}  // namespace orrery
