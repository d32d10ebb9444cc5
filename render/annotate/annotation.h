// What is said about an instance that shows in a picture. annotation.proto describes each member.

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/frame/frame.h"
#include "render/frame/projector.h"

namespace orrery::render {

struct Keypoint {
  enum class Visibility : uint8_t { kVisible, kSelfOccluded, kOccluded, kOffBody, kOutOfView };

  int node = 0;
  int parent = kNone;  // Among the instance's keypoints.
  glm::dvec3 position{0};
  glm::dvec2 pixel{0};
  double depth = 0;
  Visibility visibility = Visibility::kOutOfView;
};

struct Annotation {
  struct Rectangle {
    glm::dvec2 min;
    glm::dvec2 max;
  };

  int instance = 0;
  int pixels = 0;
  PixelRange box;
  std::optional<Rectangle> full_box;
  Transform box_3d;  // Of a unit cube about the origin.
  double truncation = 0;
  double occlusion = 0;
  std::vector<Keypoint> joints;
};

// Draws a list, as Renderer::Draw does.
using DrawFunction = absl::FunctionRef<absl::StatusOr<Frame>(const DrawList&)>;

}  // namespace orrery::render
