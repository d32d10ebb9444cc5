#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace orrery {

struct DecodedPicture {
  using Pixel = std::array<uint8_t, 4>;  // RGBA.

  // From the top left.
  Pixel At(int x, int y) const { return pixels.at(y * width + x); }

  int width = 0;
  int height = 0;
  std::vector<Pixel> pixels;
};

// A PNG or a JPEG. Anything else fails the test, and gives an empty picture.
DecodedPicture DecodePicture(std::string_view file);

// How many pixels are more than half opaque.
int OpaquePixels(const DecodedPicture& picture);

// How many pixels differ by more than `tolerance` in some channel. The sizes must be equal.
int DifferingPixels(const DecodedPicture& a, const DecodedPicture& b, int tolerance = 0);

}  // namespace orrery
