// Where a picture's text goes. FindAnchors proposes labels, the device says which of them can be
// seen, and PlaceText finds room for those.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/frame/projector.h"
#include "render/text/typesetter.h"

namespace orrery::render {

inline constexpr size_t kMaxLabels = 1000;

// A label whose point is in the picture.
struct LabelAnchor {
  const TextOverlay::Label* label = nullptr;
  glm::dvec2 pixel{0};
  double depth = 0;
  // The label shows if any of this box does. It takes the cube from -1 to 1 into the world,
  // relative to the eye. There is none if the box reaches behind the camera.
  std::optional<glm::mat4> box;
};

// Text on a rectangle with round corners.
struct TextBox {
  PixelRange pixels;
  std::shared_ptr<const Coverage> coverage;  // Of the same size.
  glm::vec4 color;                           // Both are sRGB with straight alpha.
  glm::vec4 background;
  float corner_radius = 0;
};

// The nearest kMaxLabels, nearest first. They point into the list.
std::vector<LabelAnchor> FindAnchors(const DrawList& list);

// The timestamp, the caption, and then each of `anchors` that there is still room for. The boxes
// are inside the picture, and none overlaps another.
std::vector<TextBox> PlaceText(const DrawList& list, std::span<const LabelAnchor> anchors,
                               Typesetter& typesetter);

}  // namespace orrery::render
