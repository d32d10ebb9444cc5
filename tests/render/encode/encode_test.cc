#include "render/encode/encode.h"

#include <webp/demux.h>

#include <cstring>

#include "assets/import/source/image.h"
#include "render/encode/sheet.h"
#include "render/encode/webp.h"
#include "sim/base/random.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::render {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// 33 x 48, in three bands: opaque red, half-transparent blue, and nothing.
Frame Flag() {
  Frame frame = {.width = 33, .height = 48};
  for (const auto& band : {std::array<uint8_t, 4>{255, 0, 0, 255}, {0, 0, 255, 128}, {}}) {
    for (int i = 0; i < 33 * 16; ++i) frame.rgba.insert(frame.rgba.end(), band.begin(), band.end());
  }
  return frame;
}

glm::dvec3 ColorOfBand(const Image& image, int band) {
  const uint8_t* pixel = &image.rgba[4 * ((16 * band + 8) * image.width + 16)];
  return {pixel[0], pixel[1], pixel[2]};
}

TEST(EncodeTest, PngAndBestWebpLoseNothing) {
  for (const Format format : {Format::kPng, Format::kWebp}) {
    ASSERT_OK_AND_ASSIGN(const std::string file, Encode(Flag(), format, kBestImageQuality));
    ASSERT_OK_AND_ASSIGN(const Image image, assets::DecodeImage(file));
    EXPECT_EQ(image.width, 33);
    EXPECT_EQ(image.rgba, Flag().rgba) << ContentTypeOf(format);
  }
}

TEST(EncodeTest, PngHoldsNoiseThatDoesNotShrink) {
  Random random(TestSeed(1));
  for (const int side : {1, 7, 300}) {
    Frame frame = {.width = side, .height = side};
    for (int i = 0; i < 4 * side * side; ++i) frame.rgba.push_back(random.Below(256));
    ASSERT_OK_AND_ASSIGN(const Image image, assets::DecodeImage(*EncodePng(frame)));
    EXPECT_TRUE(image.rgba == frame.rgba) << side;
  }
}

TEST(EncodeTest, PngDoesNotDependOnWhereTheEncodersMemoryLies) {
  Frame grey = {.width = 2, .height = 2};
  for (int i = 0; i < 4; ++i) grey.rgba.insert(grey.rgba.end(), {128, 128, 128, 255});
  const std::string first = *EncodePng(grey);
  // Each takes the place where the encoder's state has just been. None is touched.
  std::vector<std::vector<char>> squatters(2000);
  for (std::vector<char>& squatter : squatters) {
    squatter.reserve(70'000);
    ASSERT_TRUE(*EncodePng(grey) == first);
  }
}

TEST(EncodeTest, LossyWebpKeepsAlpha) {
  ASSERT_OK_AND_ASSIGN(const Image image, assets::DecodeImage(*EncodeWebp(Flag())));
  EXPECT_THAT(ColorOfBand(image, 1), IsNear(glm::dvec3(0, 0, 255), 8));
  for (size_t i = 3; i < image.rgba.size(); i += 4 * 33) EXPECT_EQ(image.rgba[i], Flag().rgba[i]);
}

TEST(EncodeTest, JpegLiesOnWhite) {
  ASSERT_OK_AND_ASSIGN(const Image image, assets::DecodeImage(*EncodeJpeg(Flag())));
  EXPECT_THAT(ColorOfBand(image, 0), IsNear(glm::dvec3(255, 0, 0), 4));
  EXPECT_THAT(ColorOfBand(image, 1), IsNear(glm::dvec3(127, 127, 255), 4));
  EXPECT_THAT(ColorOfBand(image, 2), IsNear(glm::dvec3(255), 4));
}

TEST(EncodeTest, PngHoldsMillimetresAndIds) {
  ASSERT_OK_AND_ASSIGN(
      const Image depth,
      assets::DecodeImage(*EncodePng({.width = 3, .height = 1, .depth = {0, 66.051F, 1e9}})));
  EXPECT_THAT(depth.rgba, ElementsAre(0, 0, 0, 0, 1, 2, 3, 255, 255, 255, 255, 255));
  ASSERT_OK_AND_ASSIGN(
      const Image ids,
      assets::DecodeImage(*EncodePng({.width = 1, .height = 2, .ids = {0x0a0b0c, 0}})));
  EXPECT_THAT(ids.rgba, ElementsAre(10, 11, 12, 255, 0, 0, 0, 0));
  EXPECT_THAT(EncodePng({.width = 1, .height = 1, .ids = {1 << 24}}),
              FailsWith("ID_TOO_LARGE", "use NPY"));
}

TEST(EncodeTest, NpyDescribesItsArray) {
  const std::string file = EncodeNpy({.width = 2, .height = 1, .depth = {1.5F, 2.5F}});
  ASSERT_EQ(file.size(), 128U + 8);
  EXPECT_EQ(file.substr(0, 10), std::string("\x93NUMPY\x01\x00\x76\x00", 10));
  EXPECT_THAT(file, HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2)}"));
  EXPECT_EQ(file[127], '\n');
  std::array<float, 2> values;
  std::memcpy(values.data(), &file[128], sizeof values);
  EXPECT_THAT(values, ElementsAre(1.5F, 2.5F));
  EXPECT_THAT(EncodeNpy(Flag()), HasSubstr("'|u1', 'fortran_order': False, 'shape': (48, 33, 4)"));
}

TEST(EncodeTest, SheetIsInReadingOrder) {
  ContactSheet sheet(/*frames=*/3, /*columns=*/2);
  for (const uint64_t id : {1, 3, 5}) sheet.Add({.width = 1, .height = 2, .ids = {id, id + 1}});
  EXPECT_EQ(sheet.image().width, 2);
  EXPECT_EQ(sheet.image().height, 4);
  EXPECT_THAT(sheet.image().ids, ElementsAre(1, 3, 2, 4, 5, 0, 6, 0));
}

TEST(EncodeTest, AnimationKeepsTimeAndLeavesNoTrail) {
  Frame empty = Flag();
  std::ranges::fill(empty.rgba, 0);
  WebpAnimation animation(1.0 / 30, kBestImageQuality);
  const std::vector<Frame> frames = {Flag(), empty, Flag()};
  for (const Frame& frame : frames) ASSERT_OK(animation.Add(frame));
  ASSERT_OK_AND_ASSIGN(const std::string file, animation.Finish());

  const WebPData data = {reinterpret_cast<const uint8_t*>(file.data()), file.size()};
  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo info;
  ASSERT_TRUE(WebPAnimDecoderGetInfo(decoder.get(), &info));
  EXPECT_EQ(info.loop_count, 0U);
  std::vector<int> ends;
  for (const Frame& frame : frames) {
    uint8_t* rgba = nullptr;
    ASSERT_TRUE(WebPAnimDecoderGetNext(decoder.get(), &rgba, &ends.emplace_back()));
    EXPECT_TRUE(std::equal(frame.rgba.begin(), frame.rgba.end(), rgba));
  }
  EXPECT_THAT(ends, ElementsAre(33, 67, 100));
}

}  // namespace
}  // namespace orrery::render
