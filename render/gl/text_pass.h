#pragma once

#include <absl/status/status.h>

#include <span>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/gl/object.h"
#include "render/gl/programs.h"
#include "render/text/layout.h"

namespace orrery::render {

// Draws a list's text over its finished colour picture, which is bound with its depth buffer and
// its scene block.
class TextPass {
 public:
  absl::Status Draw(const DrawList& list, Typesetter& typesetter, Programs& programs);

 private:
  // Tests each anchor's box against the depth buffer, and removes those that are wholly hidden.
  absl::Status RemoveHidden(std::vector<LabelAnchor>& anchors, Programs& programs);
  void Upload(std::span<const TextBox> boxes, const glm::ivec2& picture);

  Object vertex_array_{Object::Kind::kVertexArray};
  Object coverage_;
  glm::ivec2 coverage_size_{0};
  std::vector<GLuint> queries_;  // They go with the context.
};

}  // namespace orrery::render
