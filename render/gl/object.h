#pragma once

#include <epoxy/gl.h>

#include <cstddef>
#include <span>
#include <utility>

#include "sim/math/vectors.h"

namespace orrery::render {

// Owns one OpenGL object. If the thread has no context when it ends, the object is left to go with
// its context.
class Object {
 public:
  enum class Kind { kBuffer, kFramebuffer, kProgram, kSampler, kTexture, kVertexArray };

  Object() = default;
  explicit Object(Kind kind);
  Object(Object&& other) noexcept : kind_(other.kind_), name_(std::exchange(other.name_, 0)) {}
  Object& operator=(Object&& other) noexcept {
    std::swap(kind_, other.kind_);
    std::swap(name_, other.name_);
    return *this;
  }
  ~Object();

  GLuint name() const { return name_; }

 private:
  Kind kind_ = Kind::kBuffer;
  GLuint name_ = 0;
};

// Replaces a buffer's contents, and leaves it bound to `target`.
template <typename T>
void Fill(GLenum target, const Object& buffer, std::span<const T> items, GLenum usage) {
  glBindBuffer(target, buffer.name());
  glBufferData(target, items.size_bytes(), items.data(), usage);
}

// Has the 2D texture that is bound interpolate, and not repeat.
inline void FilterLinearly(GLint min_filter) {
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, min_filter);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
}

// OpenGL takes an offset into a buffer as a pointer.
inline const void* BufferOffset(size_t bytes) {
  return reinterpret_cast<const void*>(bytes);  // NOLINT(performance-no-int-to-ptr)
}

// Where the shaders expect each texture. The units before these are the material's maps.
inline constexpr int kPaletteUnit = 5;
inline constexpr int kMorphUnit = 6;
inline constexpr int kShadowUnit = 7;

// An array of vec4 for the vertex shader, as a texture with rows of 4096.
class TexelArray {
 public:
  // Replaces the contents, and leaves it bound to the active texture unit.
  void Assign(std::span<const glm::vec4> texels);

  GLuint name() const { return texture_.name(); }
  size_t bytes() const { return sizeof(glm::vec4) * size_.x * size_.y; }

 private:
  Object texture_;
  glm::ivec2 size_{0};
};

}  // namespace orrery::render
