#pragma once

#include "render/frame/draw_list.h"

namespace orrery::render {

// Takes points of the world to a list's picture. Pixels count from its top left corner, so the
// middle of the first is at 0.5, 0.5.
class Projector {
 public:
  explicit Projector(const DrawList& list)
      : eye_(list.camera.eye),
        to_view_(glm::transpose(
            glm::dmat3(list.camera.right(), -list.camera.up(), list.camera.forward()))),
        size_(list.width, list.height),
        perspective_(list.camera.projection == Projection::kPerspective),
        focal_length_(list.height / list.camera.HeightAt(1)) {}

  // +X right, +Y down, and +Z along the line of sight.
  glm::dvec3 ToView(const glm::dvec3& point) const { return to_view_ * (point - eye_); }
  // Of a point in that space, which is ahead of the camera.
  glm::dvec2 ToPixel(const glm::dvec3& seen) const {
    return size_ / 2.0 + glm::dvec2(seen) / PixelSizeAt(seen.z);
  }
  // In metres.
  double PixelSizeAt(double depth) const { return (perspective_ ? depth : 1) / focal_length_; }
  bool Contains(const glm::dvec2& pixel) const {
    return pixel.x >= 0 && pixel.y >= 0 && pixel.x < size_.x && pixel.y < size_.y;
  }

  const glm::dmat3& rotation() const { return to_view_; }
  // In pixels. Without perspective, it is the pixels to a metre.
  double focal_length() const { return focal_length_; }

 private:
  glm::dvec3 eye_;
  glm::dmat3 to_view_;
  glm::dvec2 size_;
  bool perspective_;
  double focal_length_;
};

// The pixels from `min` up to, but not including, `max`.
struct PixelRange {
  glm::ivec2 size() const { return max - min; }
  bool Overlaps(const PixelRange& other) const {
    return min.x < other.max.x && other.min.x < max.x && min.y < other.max.y && other.min.y < max.y;
  }

  glm::ivec2 min{0};
  glm::ivec2 max{0};
};

}  // namespace orrery::render
