// GLM, with glTF's conventions: metres, right-handed, +Y up, models face +Z. World space is in
// doubles (glm::dvec3), so that a world 10,000 km wide keeps millimetres; model space is in floats.
// GLM's quaternion constructor takes w first.

#pragma once

#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/mat4x4.hpp>
#include <glm/trigonometric.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>

namespace orrery {

// Whether no component of a vector or quaternion is NaN or infinite.
template <typename Vector>
bool IsFinite(const Vector& vector) {
  for (int i = 0; i < Vector::length(); ++i) {
    if (!std::isfinite(vector[i])) return false;
  }
  return true;
}

template <typename T>
T LengthSquared(const glm::vec<3, T>& vector) {
  return glm::dot(vector, vector);
}

template <typename T>
T MaxComponent(const glm::vec<3, T>& vector) {
  return glm::max(vector.x, glm::max(vector.y, vector.z));
}

}  // namespace orrery
