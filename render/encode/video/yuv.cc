#include "render/encode/video/yuv.h"

#include <cstddef>

#include "sim/base/check.h"

// libyuv cannot do this: Debian's version converts from RGB only by BT.601's matrix, and players
// that ignore a video's tags assume BT.709's.

namespace orrery::render {
namespace {

constexpr float kRedInLuma = 0.2126F;
constexpr float kBlueInLuma = 0.0722F;
constexpr float kGreenInLuma = 1 - kRedInLuma - kBlueInLuma;
constexpr float kLumaRange = 219.0F / 255;
constexpr float kChromaRange = 224.0F / 255;

struct Rgb {
  Rgb operator+(const Rgb& other) const { return {r + other.r, g + other.g, b + other.b}; }
  float Luma() const { return kRedInLuma * r + kGreenInLuma * g + kBlueInLuma * b; }

  float r, g, b;
};

Rgb OverWhite(const uint8_t* rgba) {
  const float alpha = rgba[3] * (1.0F / 255);
  return {255 - (255 - rgba[0]) * alpha, 255 - (255 - rgba[1]) * alpha,
          255 - (255 - rgba[2]) * alpha};
}

void ConvertLuma(const uint8_t* __restrict rgba, size_t pixels, uint8_t* __restrict luma) {
  for (size_t i = 0; i < pixels; ++i) {
    luma[i] = static_cast<uint8_t>(16.5F + kLumaRange * OverWhite(rgba + 4 * i).Luma());
  }
}

// From the mean of each two by two pixels of two rows.
void ConvertChroma(const uint8_t* __restrict upper, const uint8_t* __restrict lower, size_t samples,
                   uint8_t* __restrict blue, uint8_t* __restrict red) {
  for (size_t i = 0; i < samples; ++i) {
    const Rgb sum = OverWhite(upper + 8 * i) + OverWhite(upper + 8 * i + 4) +
                    OverWhite(lower + 8 * i) + OverWhite(lower + 8 * i + 4);
    const float luma = sum.Luma();
    blue[i] = static_cast<uint8_t>(128.5F + kChromaRange / 8 / (1 - kBlueInLuma) * (sum.b - luma));
    red[i] = static_cast<uint8_t>(128.5F + kChromaRange / 8 / (1 - kRedInLuma) * (sum.r - luma));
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
  for (size_t start = 0; start < pixels; start += 2 * width) {
    const uint8_t* const rows = &frame.rgba[4 * start];
    ConvertLuma(rows, 2 * width, &image.luma[start]);
    ConvertChroma(rows, rows + 4 * width, width / 2, &image.blue[start / 4], &image.red[start / 4]);
  }
}

}  // namespace orrery::render
