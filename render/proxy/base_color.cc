#include "render/proxy/base_color.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/math/color.h"

namespace orrery::render {
namespace {

float LinearOfSrgb(uint8_t value) {
  static const std::array<float, 256> kTable = [] {
    std::array<float, 256> table{};
    for (int i = 0; i < 256; ++i) table[i] = Color{i / 255.0F}.Linear().r;
    return table;
  }();
  return kTable[value];
}

size_t WrappedTexel(float coordinate, int size, Wrap wrap) {
  if (wrap == Wrap::kRepeat) coordinate = glm::fract(coordinate);
  if (wrap == Wrap::kMirror) coordinate = 1 - std::abs(2 * glm::fract(coordinate / 2) - 1);
  if (!(coordinate > 0)) return 0;  // Also if it has overflowed to NaN.
  return static_cast<size_t>(std::min(coordinate * size, size - 1.0F));
}

glm::vec3 NearestTexel(const Texture& texture, const Image& image, glm::vec2 uv) {
  uv *= texture.scale;
  if (texture.rotation_radians != 0) {
    const float cosine = std::cos(texture.rotation_radians);
    const float sine = std::sin(texture.rotation_radians);
    uv = {cosine * uv.x + sine * uv.y, cosine * uv.y - sine * uv.x};
  }
  uv += texture.offset;
  const size_t row = WrappedTexel(uv.y, image.height, texture.wrap_v);
  const size_t column = WrappedTexel(uv.x, image.width, texture.wrap_u);
  const uint8_t* texel = &image.rgba[4 * (row * image.width + column)];
  return {LinearOfSrgb(texel[0]), LinearOfSrgb(texel[1]), LinearOfSrgb(texel[2])};
}

template <typename T>
T Interpolated(const std::vector<T>& values, const Corners& triangle, const glm::vec3& weights) {
  return values[triangle[0]] * weights[0] + values[triangle[1]] * weights[1] +
         values[triangle[2]] * weights[2];
}

}  // namespace

glm::vec3 BaseColorAt(const ProxyPart& part, std::span<const Image> images, const Corners& triangle,
                      const glm::vec3& weights) {
  constexpr float kBrightest = 1e4F;
  const Primitive& primitive = *part.primitive;
  glm::vec3 color = part.material->base_color;
  if (!primitive.colors.empty()) {
    color *= glm::vec3(Interpolated(primitive.colors, triangle, weights));
  }
  if (const Texture& texture = part.material->base_color_texture; texture.image != kNone) {
    const std::vector<glm::vec2>& uvs = primitive.uvs[texture.uv_set];
    color *= NearestTexel(texture, images[texture.image],
                          uvs.empty() ? glm::vec2(0) : Interpolated(uvs, triangle, weights));
  }
  return IsFinite(color) ? glm::sqrt(glm::clamp(color, 0.0F, kBrightest)) : glm::vec3(1);
}

glm::vec3 MeanTexel(const Texture& texture, std::span<const Image> images) {
  constexpr size_t kSide = 32;
  if (texture.image == kNone) return glm::vec3(1);
  const Image& image = images[texture.image];
  glm::vec3 sum(0);
  for (size_t i = 0; i < kSide * kSide; ++i) {
    const size_t row = i / kSide * image.height / kSide;
    const uint8_t* texel = &image.rgba[4 * (row * image.width + i % kSide * image.width / kSide)];
    sum += glm::vec3(texel[0], texel[1], texel[2]);
  }
  return sum / (255.0F * kSide * kSide);
}

}  // namespace orrery::render
