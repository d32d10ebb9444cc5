#pragma once

#include <absl/status/status.h>

#include <cmath>
#include <string_view>

#include "sim/math/vectors.h"

namespace orrery {

// A colour as people write it: sRGB from 0 to 1, with straight alpha.
struct Color {
  // What lighting works in.
  glm::vec4 Linear() const {
    const auto decode = [](float value) {
      return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
    };
    return {decode(r), decode(g), decode(b), a};
  }

  bool operator==(const Color&) const = default;

  float r = 1;
  float g = 1;
  float b = 1;
  float a = 1;
};

absl::Status CheckColor(std::string_view field, const Color& color);

}  // namespace orrery
