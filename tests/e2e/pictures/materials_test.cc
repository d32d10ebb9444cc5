// Public models under a panorama, against pictures of them made by another renderer; and the
// choices that a thumbnail has.

#include <absl/strings/str_format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/e2e/pictures/picture_server.h"
#include "tests/fixtures/looks.h"
#include "tests/support/files.h"

namespace orrery {
namespace {

constexpr int kBlockSide = 4;
constexpr double kGrey = 128;

glm::dvec3 BlockMean(const DecodedPicture& picture, int left, int top) {
  glm::dvec3 sum(0);
  for (int i = 0; i < kBlockSide * kBlockSide; ++i) {
    const DecodedPicture::Pixel pixel = picture.At(left + i % kBlockSide, top + i / kBlockSide);
    sum += glm::dvec3(pixel[0], pixel[1], pixel[2]);
  }
  return sum / double{kBlockSide * kBlockSide};
}

// Sorted, for each block in which either picture is not the grey background.
std::vector<double> BlockDifferences(const DecodedPicture& a, const DecodedPicture& b) {
  std::vector<double> differences;
  for (int y = 0; y < a.height; y += kBlockSide) {
    for (int x = 0; x < a.width; x += kBlockSide) {
      const glm::dvec3 first = BlockMean(a, x, y);
      const glm::dvec3 second = BlockMean(b, x, y);
      if (MaxComponent(glm::max(glm::abs(first - kGrey), glm::abs(second - kGrey))) <= 2) continue;
      differences.push_back(glm::dot(glm::abs(first - second), glm::dvec3(1.0 / 3)));
    }
  }
  std::ranges::sort(differences);
  return differences;
}

void ExpectLikeItsReference(const TestServer& server, std::filesystem::path model) {
  ASSERT_OK(server.Upload("m", FileContents(model)));
  const auto view = nlohmann::json::parse(
      FileContents(std::filesystem::path(model).replace_extension("view.json")));
  const auto point = [&](const char* name) {
    const std::string list = view.at(name).dump();
    return list.substr(1, list.size() - 2);
  };
  const DecodedPicture drawn = DecodePicture(
      server
          .Get(absl::StrFormat(
              "/v1/models/m/"
              "thumbnail.png?width=384&eye=%s&target=%s&fov_degrees=45&background=808080"
              "&shadows=false&lighting.environment=room&lighting.sun_intensity=0&lighting.fill_"
              "intensity=0",
              point("eye"), point("target")))
          .body);
  const DecodedPicture expected = DecodePicture(FileContents(model.replace_extension("room.png")));
  ASSERT_EQ(drawn.pixels.size(), expected.pixels.size());
  const std::vector<double> differences = BlockDifferences(drawn, expected);
  EXPECT_LE(std::reduce(differences.begin(), differences.end()) / differences.size(), 10);
  EXPECT_LE(differences.at(differences.size() * 95 / 100), 20);
}

TEST(MaterialPicturesTest, EveryPictureInTheRoomMatches) {
  const std::filesystem::path folder = CorpusFolder() / ".." / "materials";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no materials at " << folder;
  const PictureServer server;
  ASSERT_EQ(server
                .Send({.method = "PUT",
                       .target = "/v1/environments/room",
                       .body = FileContents(folder / "room.hdr")})
                .status,
            200);
  int pictures = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".glb") continue;
    SCOPED_TRACE(entry.path().string());
    ExpectLikeItsReference(server, entry.path());
    ++pictures;
  }
  EXPECT_GE(pictures, 8);
}

int GreenPixels(const HttpResponse& response) {
  return std::ranges::count(DecodePicture(response.body).pixels,
                            DecodedPicture::Pixel{0, 255, 0, 255});
}

TEST(MaterialPicturesTest, ThumbnailsAndEntitiesChooseVariantsAndShowHiddenNodes) {
  const PictureServer server;
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo info, server.Add("arm", ArmWithChoices()));
  EXPECT_THAT(info.variants(), testing::ElementsAre("a"));
  EXPECT_TRUE(info.nodes(4).hidden());

  const std::string view =
      ".png?width=64&height=64&shading=unlit&antialias=false&eye=0,1,4&target=0,1,0";
  EXPECT_EQ(GreenPixels(server.OfArm("thumbnail" + view)), 0);
  const int one = GreenPixels(server.OfArm("thumbnail" + view + "&variant=a"));
  const int two = GreenPixels(server.OfArm("thumbnail" + view + "&variant=0&shownNodes=spare"));
  EXPECT_GT(one, 100);
  EXPECT_GT(two, 1.8 * one);
  ExpectRefusal(server.Get("/v1/models/arm/thumbnail.png?variant=b"), 404, "VARIANT_NOT_FOUND");

  const auto after = [&](const char* command) {
    server.Apply(command);
    return GreenPixels(server.OfWorld("snapshot" + view));
  };
  EXPECT_EQ(after(R"({"spawn": {"name": "e", "model": "arm", "variant": "a"}})"), one);
  EXPECT_EQ(after(R"({"update": {"entity": "e", "showNodes": ["spare"]}})"), two);
  EXPECT_EQ(after(R"({"update": {"entity": "e", "hideNodes": ["spare"]}})"), one);
  EXPECT_EQ(after(R"({"update": {"entity": "e", "variant": ""}})"), 0);
  EXPECT_THAT(
      server.Do("Apply",
                R"({"world": "w", "commands": [{"update": {"entity": "e", "variant": "b"}}]})"),
      FailsWith("VARIANT_NOT_FOUND", R"(it has "a")"));
}

TEST(FramingTest, LeavesPaddingAndIgnoresOnlyWhatIsTinyAndFar) {
  const PictureServer server;
  const auto covered = [&](const std::string& query = "") {
    return OpaquePixels(
        DecodePicture(server.OfArm("thumbnail.png?width=128&quality=fast" + query).body));
  };
  const int alone = covered();
  EXPECT_NEAR(covered("&padding=0.27"), alone / 4.0, alone / 12.0);
  ExpectRefusal(server.Get("/v1/models/arm/thumbnail.png?padding=0.5"), 400, "INVALID_NUMBER");
  const int turning = covered("&turntable&frames=4");

  const auto park = [&](float scale) {
    Asset arm = ArmAsset();
    for (const glm::vec3& place : {glm::vec3(0, -800, 0), glm::vec3(60, 0, 0)}) {
      arm.nodes.push_back({.rest = {.position = place, .scale = glm::vec3(scale)}, .mesh = 0});
    }
    ASSERT_OK(server.Add("arm", arm));
  };
  park(0.05);
  EXPECT_EQ(covered(), alone);
  EXPECT_GE(covered("&turntable&frames=4"), turning);
  EXPECT_GT(covered("&eye=0,-800,0.5&target=0,-800,0"), 0);
  park(1);
  EXPECT_LT(covered(), 10);
}

TEST(FramingTest, AFloorAddsAShadowThatEndsInsideThePicture) {
  const PictureServer server;
  const DecodedPicture picture =
      DecodePicture(server.Get("/v1/models/box/thumbnail.png?width=96&floor").body);
  EXPECT_GT(std::ranges::count_if(picture.pixels,
                                  [](const DecodedPicture::Pixel& pixel) {
                                    return pixel[0] == 0 && pixel[3] > 10 && pixel[3] < 200;
                                  }),
            100);
  for (int i = 0; i < 96; ++i) {
    EXPECT_LE(std::max({picture.At(i, 95)[3], picture.At(0, i)[3], picture.At(95, i)[3]}), 1);
  }
}

}  // namespace
}  // namespace orrery
