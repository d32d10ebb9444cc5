#include "tests/e2e/harness/decoded_picture.h"

#include <gtest/gtest.h>
#include <stb_image.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "sim/base/error.h"

namespace orrery {

DecodedPicture DecodePicture(std::string_view file) {
  DecodedPicture picture;
  stbi_uc* const pixels =
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(file.data()), std::ssize(file),
                            &picture.width, &picture.height, nullptr, STBI_rgb_alpha);
  if (pixels == nullptr) {
    ADD_FAILURE() << "this is no picture: " << Quoted(file);
    return {};
  }
  picture.pixels.resize(picture.width * picture.height);
  std::memcpy(picture.pixels.data(), pixels, picture.pixels.size() * STBI_rgb_alpha);
  stbi_image_free(pixels);
  return picture;
}

int OpaquePixels(const DecodedPicture& picture) {
  return std::ranges::count_if(picture.pixels, [](const auto& pixel) { return pixel[3] > 127; });
}

int DifferingPixels(const DecodedPicture& a, const DecodedPicture& b, int tolerance) {
  EXPECT_EQ(a.width, b.width);
  EXPECT_EQ(a.height, b.height);
  const auto close = [&](int x, int y) { return std::abs(x - y) <= tolerance; };
  int count = 0;
  for (size_t i = 0; i < std::min(a.pixels.size(), b.pixels.size()); ++i) {
    count += std::ranges::equal(a.pixels[i], b.pixels[i], close) ? 0 : 1;
  }
  return count;
}

}  // namespace orrery
