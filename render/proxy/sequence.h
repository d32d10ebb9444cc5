// Low-discrepancy sequences: any run of their values is spread evenly.

#pragma once

#include <cstdint>

#include "sim/math/vectors.h"

namespace orrery::render {

// Steps of the golden ratio, from 0 to 1.
inline double SpreadOnLine(uint32_t index) { return glm::fract(0.5 + index * 0.6180339887498949); }

// Steps of the plastic number and its square.
inline glm::vec2 SpreadOnSquare(uint32_t index) {
  return glm::fract(0.5 + static_cast<double>(index) * glm::dvec2(0.7548776662, 0.5698402910));
}

// Barycentric weights.
inline glm::vec3 SpreadOnTriangle(uint32_t index) {
  glm::vec2 point = SpreadOnSquare(index);
  if (point.x + point.y > 1) point = 1.0F - point;
  return {point, 1 - point.x - point.y};
}

}  // namespace orrery::render
