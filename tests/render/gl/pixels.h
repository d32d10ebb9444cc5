// Short ways to draw one model, and to say what a pixel should be.

#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "tests/render/support/drawing.h"
#include "tests/render/support/props.h"

namespace orrery::render {

inline constexpr glm::ivec4 kClear(0);
inline constexpr glm::ivec4 kRed(255, 0, 0, 255);
inline constexpr glm::ivec4 kGreen(0, 255, 0, 255);
inline constexpr glm::ivec4 kBlue(0, 0, 255, 255);
inline constexpr glm::ivec4 kWhite(255);

inline auto Is(const glm::ivec4& color, int within = 1) {
  return testing::ResultOf(
      [=](const glm::ivec4& pixel) {
        const glm::ivec4 off = glm::abs(pixel - color);
        return std::max({off.r, off.g, off.b, off.a});
      },
      testing::Le(within));
}

inline Material Flat(const glm::vec4& color, AlphaMode mode = AlphaMode::kOpaque) {
  return {.base_color = color, .alpha_mode = mode, .unlit = true};
}

inline std::shared_ptr<const Model> Textured(Primitive primitive, const Material& material,
                                             Image image) {
  Asset asset = AssetOf(std::move(primitive), material);
  asset.images = {std::move(image)};
  return Compiled(std::move(asset));
}

inline Frame DrawAlone(const std::shared_ptr<const Model>& model, const Transform& transform = {},
                       DrawList list = FrontView()) {
  AddInstance(list, model, transform);
  return Draw(list);
}

inline glm::ivec4 Middle(const Frame& frame) {
  return PixelAt(frame, frame.width / 2, frame.height / 2);
}

inline Transform Turned(double degrees, const glm::dvec3& axis) {
  return {.rotation = glm::angleAxis(glm::radians(degrees), axis)};
}

}  // namespace orrery::render
