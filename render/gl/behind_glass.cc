#include "render/gl/behind_glass.h"

#include <algorithm>
#include <bit>

#include "render/gl/blocks.h"

namespace orrery::render {

void BehindGlass::CopyFrom(const Target& target) {
  const glm::ivec2 size(target.format().width, target.format().height);
  glActiveTexture(GL_TEXTURE0 + kBehindUnit);
  if (size != size_) Resize(size);
  target.Bind();
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer_.name());
  glBlitFramebuffer(0, 0, size.x, size.y, 0, 0, size.x, size.y, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  target.Bind();
  glActiveTexture(GL_TEXTURE0 + kBehindUnit);
  glBindTexture(GL_TEXTURE_2D, srgb_view_.name());
  glGenerateMipmap(GL_TEXTURE_2D);
}

void BehindGlass::Resize(const glm::ivec2& size) {
  size_ = size;
  const int levels = std::bit_width(static_cast<unsigned>(std::max(size.x, size.y)));
  bytes_ = Object(Object::Kind::kTexture);
  glBindTexture(GL_TEXTURE_2D, bytes_.name());
  glTexStorage2D(GL_TEXTURE_2D, levels, GL_RGBA8, size.x, size.y);
  srgb_view_ = Object(Object::Kind::kTexture);
  glTextureView(srgb_view_.name(), GL_TEXTURE_2D, bytes_.name(), GL_SRGB8_ALPHA8, 0, levels, 0, 1);
  glBindTexture(GL_TEXTURE_2D, srgb_view_.name());
  FilterLinearly(GL_LINEAR_MIPMAP_LINEAR);
  framebuffer_ = Object(Object::Kind::kFramebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_.name());
  glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, bytes_.name(), 0);
}

}  // namespace orrery::render
