// Four floats in one register, for the loops that run for each joint, vertex or triangle of a
// crowd. GLM works on one float at a time.

#pragma once

#include <bit>

#include "sim/math/vectors.h"

namespace orrery::render {

using Float4 = float __attribute__((vector_size(16)));

inline Float4 ToFloat4(const glm::vec4& vector) { return std::bit_cast<Float4>(vector); }
inline glm::vec4 ToVec4(Float4 vector) { return std::bit_cast<glm::vec4>(vector); }

inline Float4 Min(Float4 a, Float4 b) { return a < b ? a : b; }
inline Float4 Max(Float4 a, Float4 b) { return a > b ? a : b; }
inline Float4 Abs(Float4 a) { return Max(a, -a); }

inline Float4 TransformedPoint(const glm::mat4& matrix, const glm::vec3& point) {
  return ToFloat4(matrix[0]) * point.x + ToFloat4(matrix[1]) * point.y +
         ToFloat4(matrix[2]) * point.z + ToFloat4(matrix[3]);
}

inline glm::mat4 Product(const glm::mat4& a, const glm::mat4& b) {
  const auto column = [&](int i) {
    return ToVec4(ToFloat4(a[0]) * b[i].x + ToFloat4(a[1]) * b[i].y + ToFloat4(a[2]) * b[i].z +
                  ToFloat4(a[3]) * b[i].w);
  };
  return {column(0), column(1), column(2), column(3)};
}

}  // namespace orrery::render
