#include "render/gl/target.h"

#include <algorithm>
#include <array>
#include <utility>

#include "render/plan/screen_mesh.h"

namespace orrery::render {
namespace {

constexpr size_t kMostTargets = 8;
constexpr int64_t kMostTargetBytes = int64_t{128} << 20;

GLenum TextureKind(int samples) { return samples > 1 ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D; }

Object MakeBuffer(const Target::Format& format, GLenum layout, int samples) {
  Object texture(Object::Kind::kTexture);
  glBindTexture(TextureKind(samples), texture.name());
  if (samples > 1) {
    glTexStorage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, samples, layout, format.width,
                              format.height, GL_TRUE);
  } else {
    glTexStorage2D(GL_TEXTURE_2D, 1, layout, format.width, format.height);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  }
  return texture;
}

Object MakeFramebuffer(GLuint color, GLuint depth) {
  Object framebuffer(Object::Kind::kFramebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer.name());
  glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, color, 0);
  glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, depth, 0);
  return framebuffer;
}

GLenum LayoutOf(Output output) {
  if (output == Output::kColor) return GL_RGBA8;
  if (output == Output::kNormals) return GL_RGB10_A2;
  return output == Output::kDepth ? GL_R32F : GL_R32I;
}

}  // namespace

Target::Target(const Format& format) : format_(format) {
  glActiveTexture(GL_TEXTURE0);
  color_ = MakeBuffer(format, LayoutOf(format.output), format.samples);
  depth_ = MakeBuffer(format, GL_DEPTH_COMPONENT32F, format.samples);
  framebuffer_ = MakeFramebuffer(color_.name(), depth_.name());
  if (format.samples > 1) {
    resolved_color_ = MakeBuffer(format, LayoutOf(format.output), 1);
    resolved_ = MakeFramebuffer(resolved_color_.name(), 0);
  }
  glBindTexture(GL_TEXTURE_2D, 0);
  glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, 0);
}

// OpenGL's clear takes llvmpipe as long for a blank pixel as for any other, and within a scissor
// rectangle far longer. To copy from a blank strip is quick.
void Target::Begin(const glm::vec4& clear_color) {
  const auto tiles = std::exchange(drawn_tiles_, std::nullopt);
  if (!tiles || clear_color != clear_color_) {
    blank_strip_.reset();
    return Clear(clear_color);
  }
  if (!blank_strip_) {
    Format strip = format_;
    strip.height = ScreenMesh::kTileSize;
    blank_strip_ = std::make_unique<Target>(strip);
    blank_strip_->Clear(clear_color);
  }
  for (const Rectangle& run : *tiles) CopyFrom(*blank_strip_, run);
  Bind();
}

void Target::Clear(const glm::vec4& clear_color) {
  clear_color_ = clear_color;
  Bind();
  if (format_.output == Output::kIds) {
    glClearBufferiv(GL_COLOR, 0, std::array<GLint, 4>{}.data());
  } else {
    const glm::vec4 color = format_.output == Output::kColor ? clear_color : glm::vec4(0);
    glClearBufferfv(GL_COLOR, 0, &color.r);
  }
  glClear(GL_DEPTH_BUFFER_BIT);
}

void Target::Bind() const {
  glActiveTexture(GL_TEXTURE0);
  glBindTexture(TextureKind(format_.samples), 0);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_.name());
  glViewport(0, 0, format_.width, format_.height);
}

void Target::BindCopyOfDepth() {
  const GLenum kind = TextureKind(format_.samples);
  glActiveTexture(GL_TEXTURE0);
  if (depth_copy_.name() == 0) {
    depth_copy_ = MakeBuffer(format_, GL_DEPTH_COMPONENT32F, format_.samples);
  }
  glCopyImageSubData(depth_.name(), kind, 0, 0, 0, 0, depth_copy_.name(), kind, 0, 0, 0, 0,
                     format_.width, format_.height, 1);
  glBindTexture(kind, depth_copy_.name());
  glBindSampler(0, 0);
}

void Target::CopyFrom(const Target& source, const Rectangle& area) const {
  const GLenum kind = TextureKind(format_.samples);
  for (const auto buffer : {&Target::color_, &Target::depth_}) {
    glCopyImageSubData((source.*buffer).name(), kind, 0, 0, 0, 0, (this->*buffer).name(), kind, 0,
                       area.x, area.y, 0, area.width, area.height, 1);
  }
}

void Target::Resolve(const Rectangle& area) const {
  if (format_.samples == 1) return;
  const int right = area.x + area.width;
  const int bottom = area.y + area.height;
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, resolved_.name());
  glBlitFramebuffer(area.x, area.y, right, bottom, area.x, area.y, right, bottom,
                    GL_COLOR_BUFFER_BIT, GL_NEAREST);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, resolved_.name());
}

void Target::BindToResolve(std::span<const Rectangle> tiles) {
  drawn_tiles_.emplace(tiles.begin(), tiles.end());
  glBindFramebuffer(GL_FRAMEBUFFER, resolved_.name());
  glActiveTexture(GL_TEXTURE0);
  glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, color_.name());
  glBindSampler(0, 0);
}

std::vector<glm::vec2> Target::SamplePositions() const {
  std::vector<glm::vec2> positions(format_.samples);
  for (int i = 0; i < format_.samples; ++i) {
    glGetMultisamplefv(GL_SAMPLE_POSITION, i, &positions[i].x);
  }
  return positions;
}

int64_t Target::bytes() const {
  const int buffers = format_.samples > 1 ? 2 * format_.samples + 1 : 2;
  const int copies = depth_copy_.name() != 0 ? format_.samples : 0;
  return int64_t{4} * format_.width * format_.height * (buffers + copies);
}

Target& Targets::For(const Target::Format& format) {
  const auto found = std::ranges::find(targets_, format, &Target::format);
  if (found != targets_.end()) {
    std::rotate(targets_.begin(), found, found + 1);
    return targets_.front();
  }
  targets_.emplace(targets_.begin(), format);
  int64_t bytes = targets_.front().bytes();
  size_t kept = 1;
  for (; kept < std::min(targets_.size(), kMostTargets); ++kept) {
    bytes += targets_[kept].bytes();
    if (bytes > kMostTargetBytes) break;
  }
  targets_.erase(targets_.begin() + kept, targets_.end());
  return targets_.front();
}

}  // namespace orrery::render
