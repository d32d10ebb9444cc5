#pragma once

#include "render/gl/object.h"
#include "render/gl/target.h"

namespace orrery::render {

// A copy of the picture so far, for glass to refract and blur.
class BehindGlass {
 public:
  // Copies `target`, and binds the copy where the shaders expect it. It leaves `target` bound.
  void CopyFrom(const Target& target);

 private:
  void Resize(const glm::ivec2& size);

  glm::ivec2 size_{0};
  // The copy is made byte for byte, and then read through an sRGB view, so that it is blurred in
  // linear light.
  Object bytes_;
  Object srgb_view_;
  Object framebuffer_;
};

}  // namespace orrery::render
