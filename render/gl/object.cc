#include "render/gl/object.h"

#include <epoxy/egl.h>

#include <algorithm>

namespace orrery::render {

Object::Object(Kind kind) : kind_(kind) {
  switch (kind) {
    case Kind::kBuffer:
      glGenBuffers(1, &name_);
      break;
    case Kind::kFramebuffer:
      glGenFramebuffers(1, &name_);
      break;
    case Kind::kProgram:
      name_ = glCreateProgram();
      break;
    case Kind::kSampler:
      glGenSamplers(1, &name_);
      break;
    case Kind::kTexture:
      glGenTextures(1, &name_);
      break;
    case Kind::kVertexArray:
      glGenVertexArrays(1, &name_);
      break;
  }
}

Object::~Object() {
  if (name_ == 0 || eglGetCurrentContext() == EGL_NO_CONTEXT) return;
  switch (kind_) {
    case Kind::kBuffer:
      glDeleteBuffers(1, &name_);
      break;
    case Kind::kFramebuffer:
      glDeleteFramebuffers(1, &name_);
      break;
    case Kind::kProgram:
      glDeleteProgram(name_);
      break;
    case Kind::kSampler:
      glDeleteSamplers(1, &name_);
      break;
    case Kind::kTexture:
      glDeleteTextures(1, &name_);
      break;
    case Kind::kVertexArray:
      glDeleteVertexArrays(1, &name_);
      break;
  }
}

void TexelArray::Assign(std::span<const glm::vec4> texels) {
  constexpr int kRow = 4096;
  const int whole_rows = static_cast<int>(texels.size() / kRow);
  const int rest = static_cast<int>(texels.size() % kRow);
  const glm::ivec2 needed(whole_rows > 0 ? kRow : std::max(rest, 1), whole_rows + 1);
  if (needed.x > size_.x || needed.y > size_.y) {
    size_ = needed;
    texture_ = Object(Object::Kind::kTexture);
    glBindTexture(GL_TEXTURE_2D, texture_.name());
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA32F, size_.x, size_.y);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  }
  glBindTexture(GL_TEXTURE_2D, texture_.name());
  if (whole_rows > 0) {
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, kRow, whole_rows, GL_RGBA, GL_FLOAT, texels.data());
  }
  if (rest > 0) {
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, whole_rows, rest, 1, GL_RGBA, GL_FLOAT,
                    texels.last(rest).data());
  }
}

}  // namespace orrery::render
