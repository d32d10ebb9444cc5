#include "render/encode/video/yuv.h"

#include <gtest/gtest.h>

#include "sim/base/random.h"
#include "sim/math/vectors.h"

namespace orrery::render {
namespace {

// BT.709's equations, in doubles: luma, and the blue and red differences.
glm::dvec3 PlainYuv(const uint8_t* rgba) {
  const glm::dvec3 rgb =
      glm::mix(glm::dvec3(1), glm::dvec3(rgba[0], rgba[1], rgba[2]) / 255.0, rgba[3] / 255.0);
  const double luma = glm::dot(rgb, {0.2126, 0.7152, 0.0722});
  return {16 + 219 * luma, 128 + 224 * (rgb.z - luma) / 1.8556,
          128 + 224 * (rgb.x - luma) / 1.5748};
}

TEST(YuvTest, AgreesWithThePlainEquations) {
  Frame frame = {.width = 38, .height = 20};
  Random random(1);
  for (int i = 0; i < 4 * frame.width * frame.height; ++i) {
    const bool opaque = i % 4 == 3 && i < 2 * frame.width * frame.height;
    frame.rgba.push_back(opaque ? 255 : static_cast<uint8_t>(random.Below(256)));
  }
  YuvImage image;
  ConvertToYuv(frame, image);
  for (int y = 0, sample = 0; y < frame.height; y += 2) {
    for (int x = 0; x < frame.width; x += 2, ++sample) {
      glm::dvec3 mean(0);
      for (const int step : {0, 1, frame.width, frame.width + 1}) {
        const int pixel = y * frame.width + x + step;
        const glm::dvec3 yuv = PlainYuv(&frame.rgba[4 * pixel]);
        ASSERT_NEAR(image.luma[pixel], yuv.x, 1) << "pixel " << pixel;
        mean += yuv / 4.0;
      }
      ASSERT_NEAR(image.blue[sample], mean.y, 1) << "sample " << sample;
      ASSERT_NEAR(image.red[sample], mean.z, 1) << "sample " << sample;
    }
  }
}

}  // namespace
}  // namespace orrery::render
