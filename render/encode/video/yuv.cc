#include "render/encode/video/yuv.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

#include "sim/base/check.h"

// libyuv cannot do this: Debian's version converts from RGB only by BT.601's matrix, and players
// that ignore a video's tags assume BT.709's.

namespace orrery::render {
namespace {

constexpr double kRedInLuma = 0.2126;
constexpr double kBlueInLuma = 0.0722;
constexpr double kGreenInLuma = 1 - kRedInLuma - kBlueInLuma;
constexpr uint32_t kOpaque = 0xff000000;
// Of a pixel that is read as one number. Two channels then fit in it, with room for their sums.
constexpr uint32_t kEvenChannels = 0x00ff00ff;
static_assert(std::endian::native == std::endian::little);

// One row of the matrix, in 16.16 fixed point.
struct Weights {
  constexpr Weights(double scale, double r, double g, double b, int offset)
      : red(Fixed(scale * r)),
        green(Fixed(scale * g)),
        blue(Fixed(scale * b)),
        bias(Fixed(offset + 0.5)) {}

  static constexpr int Fixed(double number) { return static_cast<int>(65536 * number); }

  uint8_t Of(int r, int g, int b) const { return (bias + red * r + green * g + blue * b) >> 16; }

  int red, green, blue, bias;
};

constexpr Weights kLuma(219.0 / 255, kRedInLuma, kGreenInLuma, kBlueInLuma, 16);
// These two take the sums of four pixels.
constexpr Weights kBlueChroma(28.0 / 255 / (1 - kBlueInLuma), -kRedInLuma, -kGreenInLuma,
                              1 - kBlueInLuma, 128);
constexpr Weights kRedChroma(28.0 / 255 / (1 - kRedInLuma), 1 - kRedInLuma, -kGreenInLuma,
                             -kBlueInLuma, 128);

// Blends in sRGB, as a browser does.
uint32_t OverWhite(uint32_t pixel) {
  const uint32_t alpha = pixel >> 24;
  uint32_t blended = 0;
  for (int shift = 0; shift < 24; shift += 8) {
    blended |= (255 - ((~pixel >> shift & 255) * alpha + 127) / 255) << shift;
  }
  return blended;
}

// `pixels` holds two rows, and is changed.
void ConvertRows(uint32_t* __restrict pixels, size_t width, uint8_t* __restrict luma,
                 uint8_t* __restrict blue, uint8_t* __restrict red) {
  uint32_t opacity = kOpaque;
  for (size_t i = 0; i < 2 * width; ++i) opacity &= pixels[i];
  if (opacity != kOpaque) std::transform(pixels, pixels + 2 * width, pixels, OverWhite);

  for (size_t i = 0; i < 2 * width; ++i) {
    luma[i] = kLuma.Of(pixels[i] & 255, pixels[i] >> 8 & 255, pixels[i] >> 16 & 255);
  }
  for (size_t i = 0; i < width / 2; ++i) {
    uint32_t red_and_blue = 0;
    int green = 0;
    for (const size_t corner : {2 * i, 2 * i + 1, width + 2 * i, width + 2 * i + 1}) {
      red_and_blue += pixels[corner] & kEvenChannels;
      green += pixels[corner] >> 8 & 255;
    }
    blue[i] = kBlueChroma.Of(red_and_blue & 0xffff, green, red_and_blue >> 16);
    red[i] = kRedChroma.Of(red_and_blue & 0xffff, green, red_and_blue >> 16);
  }
}

}  // namespace

void ConvertToYuv(const Frame& frame, YuvImage& image) {
  const size_t width = frame.width;
  const size_t pixels = width * frame.height;
  ORRERY_CHECK(frame.rgba.size() == 4 * pixels && width % 2 == 0 && frame.height % 2 == 0);
  image.luma.resize(pixels);
  image.blue.resize(pixels / 4);
  image.red.resize(pixels / 4);
  std::vector<uint32_t> rows(2 * width);
  for (size_t start = 0; start < pixels; start += rows.size()) {
    std::memcpy(rows.data(), &frame.rgba[4 * start], 4 * rows.size());
    ConvertRows(rows.data(), width, &image.luma[start], &image.blue[start / 4],
                &image.red[start / 4]);
  }
}

}  // namespace orrery::render
