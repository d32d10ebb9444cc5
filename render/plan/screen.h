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

}  // namespace orrery::render
