#include "render/gl/text_pass.h"

#include <utility>

#include "sim/base/error.h"

namespace orrery::render {

absl::Status TextPass::Draw(const DrawList& list, Typesetter& typesetter, Programs& programs) {
  glBindVertexArray(vertex_array_.name());
  std::vector<LabelAnchor> anchors = FindAnchors(list);
  if (!anchors.empty()) ORRERY_RETURN_IF_ERROR(RemoveHidden(anchors, programs));
  const std::vector<TextBox> boxes = PlaceText(list, anchors, typesetter);
  if (boxes.empty()) return absl::OkStatus();

  ORRERY_RETURN_IF_ERROR(programs.Use(Effect::kText));
  Upload(boxes, {list.width, list.height});
  glDisable(GL_DEPTH_TEST);
  glEnable(GL_BLEND);
  for (const TextBox& box : boxes) {
    const glm::vec4 corners(box.pixels.min, box.pixels.max);
    glUniform4fv(0, 1, &corners.x);
    glUniform4fv(1, 1, &box.color.x);
    glUniform4fv(2, 1, &box.background.x);
    glUniform1f(3, box.corner_radius);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
  }
  glDisable(GL_BLEND);
  glEnable(GL_DEPTH_TEST);
  return absl::OkStatus();
}

absl::Status TextPass::RemoveHidden(std::vector<LabelAnchor>& anchors, Programs& programs) {
  ORRERY_RETURN_IF_ERROR(programs.Use(Effect::kQueryBox));
  while (queries_.size() < anchors.size()) glGenQueries(1, &queries_.emplace_back());

  glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
  glDepthMask(GL_FALSE);
  glEnable(GL_DEPTH_CLAMP);  // The near and far planes are close around the meshes alone.
  for (size_t i = 0; i < anchors.size(); ++i) {
    if (!anchors[i].box) continue;
    glUniformMatrix4fv(0, 1, GL_FALSE, &(*anchors[i].box)[0].x);
    glBeginQuery(GL_ANY_SAMPLES_PASSED, queries_[i]);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 14);
    glEndQuery(GL_ANY_SAMPLES_PASSED);
  }
  glDisable(GL_DEPTH_CLAMP);
  glDepthMask(GL_TRUE);
  glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);

  std::vector<LabelAnchor> shown;
  for (size_t i = 0; i < anchors.size(); ++i) {
    GLuint passed = GL_TRUE;
    if (anchors[i].box) glGetQueryObjectuiv(queries_[i], GL_QUERY_RESULT, &passed);
    if (passed != GL_FALSE) shown.push_back(anchors[i]);
  }
  anchors = std::move(shown);
  return absl::OkStatus();
}

// The boxes do not overlap, and no other texel is read, so the texture needs no clearing.
void TextPass::Upload(std::span<const TextBox> boxes, const glm::ivec2& picture) {
  glActiveTexture(GL_TEXTURE0);
  glBindSampler(0, 0);
  if (picture.x > coverage_size_.x || picture.y > coverage_size_.y) {
    coverage_size_ = glm::max(coverage_size_, picture);
    coverage_ = Object(Object::Kind::kTexture);
    glBindTexture(GL_TEXTURE_2D, coverage_.name());
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_R8, coverage_size_.x, coverage_size_.y);
  }
  glBindTexture(GL_TEXTURE_2D, coverage_.name());
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  for (const TextBox& box : boxes) {
    glTexSubImage2D(GL_TEXTURE_2D, 0, box.pixels.min.x, box.pixels.min.y, box.coverage->size.x,
                    box.coverage->size.y, GL_RED, GL_UNSIGNED_BYTE, box.coverage->pixels.data());
  }
  glPixelStorei(GL_UNPACK_ALIGNMENT, 4);
}

}  // namespace orrery::render
