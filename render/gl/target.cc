#include "render/gl/target.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "render/gl/blocks.h"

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

std::vector<uint8_t> FilledWith(const glm::vec4& color, size_t pixels) {
  std::vector<uint8_t> rgba(pixels * 4);
  if (color.a == 0) return rgba;
  const glm::u8vec4 pixel(color * 255.0F + 0.5F);
  for (size_t i = 0; i < pixels; ++i) std::memcpy(&rgba[i * 4], &pixel, 4);
  return rgba;
}

// Samples and layers are averaged with their colour multiplied by their alpha. Left so, an edge
// would have a dark fringe.
void StraightenAlpha(const Rectangle& covered, int width, std::vector<uint8_t>& rgba) {
  for (int y = covered.y; y < covered.y + covered.height; ++y) {
    uint8_t* pixel = &rgba[(static_cast<size_t>(y) * width + covered.x) * 4];
    for (int x = 0; x < covered.width; ++x, pixel += 4) {
      const unsigned alpha = pixel[3];
      if (alpha == 0 || alpha == 255) continue;
      for (int i = 0; i < 3; ++i) pixel[i] = std::min(255U, (pixel[i] * 255 + alpha / 2) / alpha);
    }
  }
}

// Each has ten bits for each axis, under two of alpha.
std::vector<float> UnpackedNormals(const std::vector<uint32_t>& packed) {
  std::vector<float> normals(3 * packed.size());
  for (size_t i = 0; i < packed.size(); ++i) {
    const uint32_t bits = packed[i];
    if (bits >> 30 == 0) continue;
    const glm::vec3 normal =
        glm::normalize(glm::vec3(bits & 1023, bits >> 10 & 1023, bits >> 20 & 1023) - 511.5F);
    std::copy_n(&normal.x, 3, &normals[3 * i]);
  }
  return normals;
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

void Target::Begin(const glm::vec4& clear_color) const {
  Bind();
  glViewport(0, 0, format_.width, format_.height);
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
}

void Target::BindCopyOfDepth() const {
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

Frame Target::Read(const DrawList& list, const Rectangle& covered) const {
  // Started first, so that the device works while the frame's memory is made ready.
  if (format_.samples > 1) {
    const int right = covered.x + covered.width;
    const int bottom = covered.y + covered.height;
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, resolved_.name());
    glBlitFramebuffer(covered.x, covered.y, right, bottom, covered.x, covered.y, right, bottom,
                      GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, resolved_.name());
  }
  glFlush();

  Frame frame{.width = format_.width, .height = format_.height};
  const size_t pixels = static_cast<size_t>(frame.width) * frame.height;
  switch (format_.output) {
    case Output::kColor:
      frame.rgba = FilledWith(ClearColorOf(list.environment), pixels);
      ReadPixels(covered, GL_RGBA, GL_UNSIGNED_BYTE, frame.rgba.data());
      if (list.environment.background == Background::kTransparent) {
        StraightenAlpha(covered, frame.width, frame.rgba);
      }
      break;
    case Output::kDepth:
      frame.depth.resize(pixels);
      ReadPixels(covered, GL_RED, GL_FLOAT, frame.depth.data());
      break;
    case Output::kNormals: {
      std::vector<uint32_t> packed(pixels);
      ReadPixels(covered, GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV, packed.data());
      frame.normals = UnpackedNormals(packed);
      break;
    }
    case Output::kIds: {
      std::vector<uint32_t> numbers(pixels);
      ReadPixels(covered, GL_RED_INTEGER, GL_INT, numbers.data());
      frame.ids.resize(pixels);
      std::ranges::transform(numbers, frame.ids.begin(), [&](uint32_t number) {
        return number - 1 < list.instances.size() ? list.instances[number - 1].id : 0;
      });
    }
  }
  return frame;
}

// Every kind of pixel takes four bytes.
void Target::ReadPixels(const Rectangle& covered, GLenum layout, GLenum type, void* picture) const {
  if (covered.width == 0 || covered.height == 0) return;
  const size_t first = static_cast<size_t>(covered.y) * format_.width + covered.x;
  glPixelStorei(GL_PACK_ROW_LENGTH, format_.width);
  glReadPixels(covered.x, covered.y, covered.width, covered.height, layout, type,
               static_cast<uint8_t*>(picture) + first * 4);
}

int64_t Target::bytes() const {
  const int buffers = format_.samples > 1 ? 2 * format_.samples + 1 : 2;
  const int copies = depth_copy_.name() != 0 ? format_.samples : 0;
  return int64_t{4} * format_.width * format_.height * (buffers + copies);
}

const Target& Targets::For(const Target::Format& format) {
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
