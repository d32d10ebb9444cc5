#include "render/panorama/panorama.h"

#include <cmath>
#include <numeric>
#include <string>

#include "render/panorama/matte_fit.h"
#include "render/panorama/radiance_file.h"
#include "render/panorama/studio.h"
#include "sim/base/random.h"
#include "tests/support/matchers.h"

namespace orrery::render {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

std::string FileWith(const std::string& resolution, const std::string& rows) {
  return "#?RADIANCE\n# A remark\nFORMAT=32-bit_rle_rgbe\n\n" + resolution + "\n" + rows;
}

// Seven pixels of (1, 0, 0.5) and one of (2, 0, 1), channel by channel.
std::string CompressedRow() { return "\x02\x02\x00\x08\x88\x80\x88\x00\x88\x40\x87\x81\x01\x82"s; }

TEST(RadianceFile, ReadsEachKindOfRow) {
  const std::string plain = "\x80\x00\x40\x81"s;
  const std::string repeated = plain + "\x01\x01\x01\x06\x80\x00\x40\x82"s;
  ASSERT_OK_AND_ASSIGN(const SphereImage image,
                       DecodeRadiance(FileWith("-Y 2 +X 8", CompressedRow() + repeated)));
  ASSERT_EQ(image.size, glm::ivec2(8, 2));
  for (int i = 0; i < 16; ++i) {
    EXPECT_EQ(image.pixels[i], glm::vec3(1, 0, 0.5) * (i % 8 == 7 ? 2.0F : 1.0F)) << i;
  }
  EXPECT_EQ(DecodeRadiance(EncodeRadiance(image)).value().pixels, image.pixels);
}

TEST(RadianceFile, FollowsTheOrderOfItsRowsAndColumns) {
  const std::string rows = "\x80\0\0\x81\0\x80\0\x81\0\0\x80\x81\0\0\0\0"s;
  const glm::mat3 rgb(1);
  EXPECT_THAT(DecodeRadiance(FileWith("+Y 2 -X 2", rows)).value().pixels,
              ElementsAre(glm::vec3(0), rgb[2], rgb[1], rgb[0]));
}

TEST(RadianceFile, AveragesALargeFileDown) {
  std::string row;
  for (int i = 0; i < 1024; ++i) row += "\x80\0\0\x81\0\x80\0\x81"s;
  ASSERT_OK_AND_ASSIGN(const SphereImage image, DecodeRadiance(FileWith("-Y 1 +X 2048", row)));
  EXPECT_EQ(image.size, glm::ivec2(1024, 1));
  EXPECT_THAT(image.pixels, testing::Each(glm::vec3(0.5, 0.5, 0)));
}

TEST(RadianceFile, RefusesEveryTruncationAndSaysWhatElseIsWrong) {
  const std::string file = FileWith("-Y 2 +X 8", CompressedRow() + CompressedRow());
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_THAT(DecodeRadiance(file.substr(0, size)), FailsWith("BAD_PANORAMA", "")) << size;
  }
  EXPECT_THAT(DecodeRadiance("\x89PNG"), FailsWith("BAD_PANORAMA", "not a Radiance"));
  EXPECT_THAT(DecodeRadiance("#?RGBE\nFORMAT=32-bit_rle_xyze\n"),
              FailsWith("BAD_PANORAMA", "as RGB"));
  EXPECT_THAT(DecodeRadiance(FileWith("+X 8 -Y 2", "")), FailsWith("BAD_PANORAMA", "in rows"));
  EXPECT_THAT(DecodeRadiance(FileWith("-Y 1 +X 9", CompressedRow())),
              FailsWith("BAD_PANORAMA", "row 0"));
  EXPECT_THAT(DecodeRadiance(FileWith("-Y 99999 +X 99999", "")),
              FailsWith("PANORAMA_TOO_LARGE", "16384"));
}

TEST(SphereImage, HasPlusXInTheMiddleAndPlusZToItsRight) {
  const SphereImage image{{4, 1}, {glm::vec3(0), glm::vec3(2), glm::vec3(4), glm::vec3(8)}};
  EXPECT_NEAR(image.Towards({1, 0, 0}).r, 3, 1e-5);
  EXPECT_NEAR(image.Towards({0, 0, 1}).r, 6, 1e-5);
  EXPECT_NEAR(image.Towards({-1, 0, 0}).r, 4, 1e-5);
  EXPECT_NEAR(image.Towards(image.DirectionAt(3, 0)).r, 8, 1e-5);
}

// The plain twin of Prefilter: a sum over every pixel.
float ReflectedByEveryPixel(const SphereImage& image, const glm::vec3& direction,
                            double roughness) {
  double light = 0;
  double weights = 0;
  for (int row = 0; row < image.size.y; ++row) {
    for (int column = 0; column < image.size.x; ++column) {
      const glm::vec3 from = image.DirectionAt(column, row);
      const double facing = glm::dot(from, direction);
      if (facing <= 0) continue;
      const double aligned = glm::dot(glm::normalize(from + direction), direction);
      const double spread = aligned * aligned * (std::pow(roughness, 4) - 1) + 1;
      const double weight = facing / (spread * spread) * std::hypot(from.x, from.z);
      light += weight * image.pixels[row * image.size.x + column].r;
      weights += weight;
    }
  }
  return static_cast<float>(light / weights);
}

TEST(Panorama, IsTheSumOverEveryPixelAlsoWithASmallSun) {
  SphereImage image = StudioImage();
  image.pixels[70 * image.size.x + 100] = glm::vec3(20'000);
  const Panorama panorama = Prefilter(image);
  for (int level = 2; level < Panorama::kLevels; ++level) {
    // On an octahedron of this size, odd coordinates are the middles of texels.
    const int size = Panorama::TileOf(level).side - 1;
    for (const glm::vec3& point : {glm::vec3(1, size - 2, 1), glm::vec3(-7, size - 22, -15),
                                   glm::vec3(-15, -7, size - 22), glm::vec3(size - 4, -1, -3)}) {
      const glm::vec3 direction = glm::normalize(point);
      const float expected = ReflectedByEveryPixel(image, direction, level / 6.0);
      EXPECT_NEAR(panorama.Towards(direction, level).r, expected, 0.1 * expected)
          << level << testing::PrintToString(point);
    }
  }
}

TEST(Panorama, KeepsEvenLightEven) {
  const glm::vec3 color(0.25, 2, 0);
  const Panorama panorama = Prefilter([&](const glm::vec3&) { return color; }, 1);
  for (int level = 0; level < Panorama::kLevels; ++level) {
    for (const glm::vec3& direction : {glm::vec3(0, -1, 0), glm::vec3(0.6, 0, -0.8)}) {
      EXPECT_THAT(panorama.Towards(direction, level), IsNear(color, 0.01));
    }
  }
}

// A matte surface keeps two thirds of light that grows evenly along an axis.
TEST(MatteFit, FindsTheFactorsOfLinearLight) {
  const auto radiance = [](const glm::vec3& way) {
    return glm::vec3(1 + 0.6F * way.x - 0.3F * way.y);
  };
  glm::mat4 expected(0);
  expected[3] = {0.4F, -0.2F, 0, 1};
  const glm::mat4 fit = FitMatteLight(Prefilter(radiance, 1));
  for (int i = 0; i < 16; ++i) EXPECT_NEAR(fit[i / 4][i % 4], expected[i / 4][i % 4], 0.01F) << i;
}

// Where the studio is darkest, that is about a ninth of its light.
TEST(MatteFit, IsWithinATwentiethOfWhiteInTheStudio) {
  const glm::mat4 fit = FitMatteLight(*StudioPanorama());
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    glm::vec3 normal;
    for (int axis = 0; axis < 3; ++axis) normal[axis] = static_cast<float>(random.Between(-1, 1));
    normal = glm::normalize(normal);
    // The texels around, because the nearest alone is several degrees away.
    float light = 0;
    for (int corner = 0; corner < 8; ++corner) {
      const glm::vec3 step = 0.1F * (glm::vec3(corner & 1, corner >> 1 & 1, corner >> 2) - 0.5F);
      light +=
          StudioPanorama()->Towards(glm::normalize(normal + step), Panorama::kLevels - 1).g / 8;
    }
    const glm::vec4 n(normal, 1);
    EXPECT_NEAR(glm::dot(n, fit * n), light, 0.05);
  }
}

}  // namespace
}  // namespace orrery::render
