#pragma once

#include "render/plan/extent.h"

namespace orrery::render {

// The part of the screen that `extent` may cover, from -1 to 1: left, bottom, right, top.
inline glm::vec4 OnScreen(const glm::mat4& to_clip, const Extent& extent) {
  glm::vec2 min(1);
  glm::vec2 max(-1);
  int behind = 0;
  for (int i = 0; i < 8; ++i) {
    const glm::vec4 corner = to_clip * glm::vec4(extent.corner(i), 1);
    if (corner.w <= 0) {
      ++behind;
      continue;
    }
    min = glm::min(min, glm::vec2(corner) / corner.w);
    max = glm::max(max, glm::vec2(corner) / corner.w);
  }
  if (behind == 8) return glm::vec4(0);
  if (behind > 0) return {-1, -1, 1, 1};
  return glm::clamp(glm::vec4(min, max), -1.0F, 1.0F);
}

// The same for an ellipsoid along the axes. It is exact, and a box's would be twice as large.
inline glm::vec4 OnScreen(const glm::mat4& to_clip, const glm::vec3& center,
                          const glm::vec3& radii) {
  const glm::dvec4 middle = to_clip * glm::vec4(center, 1);
  // An entry of the matrix of the ellipsoid's tangent planes, in clip space.
  const auto tangents = [&](int i, int j) {
    double sum = middle[i] * middle[j];
    for (int axis = 0; axis < 3; ++axis) {
      sum -= to_clip[axis][i] * to_clip[axis][j] * radii[axis] * radii[axis];
    }
    return sum;
  };
  const double ww = tangents(3, 3);
  if (!(ww > 0)) return {-1, -1, 1, 1};  // It is beside the eye.
  if (middle.w < 0) return glm::vec4(0);
  const glm::dvec2 mean = glm::dvec2(tangents(0, 3), tangents(1, 3)) / ww;
  const glm::dvec2 squares = mean * mean - glm::dvec2(tangents(0, 0), tangents(1, 1)) / ww;
  const glm::dvec2 half = glm::sqrt(glm::max(squares, 0.0));
  return glm::clamp(glm::vec4(mean - half, mean + half), -1.0F, 1.0F);
}

}  // namespace orrery::render
