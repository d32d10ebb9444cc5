#pragma once

#include <string>
#include <vector>

#include "sim/math/vectors.h"
#include "sim/model/model.h"

namespace orrery::render {

inline constexpr float kMinTextSize = 6;
inline constexpr float kMaxTextSize = 128;

// Plain text over a colour picture, in UTF-8.
struct TextOverlay {
  // It stands above a point in the world, for as long as some of its instance can be seen.
  // Render workers get its members by position, so add new ones at the end.
  struct Label {
    std::string text;
    int instance = kNone;
    // From the top of the instance at rest, along the world's axes. Without an instance, it is in
    // the world, and it is this point that must be seen.
    glm::dvec3 position{0};
    glm::vec4 color{1};  // Both are sRGB with straight alpha.
    glm::vec4 background{0};
    float scale = 1;
  };

  bool empty() const { return labels.empty() && caption.empty() && timestamp.empty(); }

  std::vector<Label> labels;
  std::string caption;    // At the bottom left.
  std::string timestamp;  // At the top left.
  float size = 16;        // Pixels to the em.
};

}  // namespace orrery::render
