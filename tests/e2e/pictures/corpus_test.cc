// Real models, uploaded and drawn, against pictures of them made by another renderer.

#include <absl/strings/str_format.h>

#include "assets/bundle/gather.h"
#include "tests/conformance/reference/reference.h"
#include "tests/e2e/pictures/picture_server.h"
#include "tests/support/files.h"

namespace orrery {
namespace {

struct Likeness {
  double overlap = 0;     // Of the silhouettes: their intersection over their union.
  double difference = 0;  // The mean, of the colours inside both.
};

Likeness Compare(const DecodedPicture& a, const DecodedPicture& b) {
  double in_both = 0;
  double in_either = 0;
  double difference = 0;
  for (size_t i = 0; i < a.pixels.size(); ++i) {
    const uint8_t* first = a.pixels[i].data();
    const uint8_t* second = b.pixels[i].data();
    const int inside = (first[3] > 127) + (second[3] > 127);
    in_either += inside > 0;
    if (inside < 2) continue;
    ++in_both;
    for (int channel = 0; channel < 3; ++channel) {
      difference += std::abs(first[channel] - second[channel]);
    }
  }
  return {in_both / in_either, difference / (3 * in_both)};
}

std::string UrlOf(const Reference::View& view) {
  return absl::StrFormat(
      "/v1/models/m/thumbnail.png?shading=unlit&width=%d&eye=%.9f,%.9f,%.9f&target=%.9f,%.9f,%.9f"
      "&fov_degrees=%f%s",
      view.size, view.eye.x, view.eye.y, view.eye.z, view.target.x, view.target.y, view.target.z,
      view.fov_degrees,
      view.clip ? absl::StrFormat("&clip=%s&time=%f", *view.clip, view.time) : "");
}

void ExpectLikeItsPicture(const TestServer& server, const Reference& reference) {
  ASSERT_OK_AND_ASSIGN(const assets::GatheredModel model, assets::GatherModel(reference.model));
  ASSERT_OK(server.Upload("m", model.bytes, model.filename));
  const DecodedPicture drawn = DecodePicture(server.Get(UrlOf(*reference.view)).body);
  const DecodedPicture expected = DecodePicture(FileContents(reference.view->unlit_picture));
  ASSERT_EQ(drawn.pixels.size(), expected.pixels.size());
  const Likeness likeness = Compare(drawn, expected);
  EXPECT_GE(likeness.overlap, 0.95);
  EXPECT_LE(likeness.difference, 8);
}

// One test for all, because starting a device and its shaders costs more than a picture.
TEST(CorpusPicturesTest, EveryUnlitPictureMatches) {
  SKIP_WITHOUT_CORPUS();
  const PictureServer server;
  int pictures = 0;
  for (const std::filesystem::path& file : ReferenceFiles()) {
    SCOPED_TRACE(file.string());
    const Reference reference = ReadReference(file);
    if (!reference.view) continue;
    ExpectLikeItsPicture(server, reference);
    ++pictures;
  }
  int on_disk = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(CorpusFolder())) {
    on_disk += entry.path().string().ends_with(".unlit.png");
  }
  EXPECT_EQ(pictures, on_disk);
}

TEST(CorpusPicturesTest, LevelsOfDetailSaveTrianglesAndKeepTheFigure) {
  SKIP_WITHOUT_CORPUS();
  const PictureServer server;
  for (const char* file : {"CesiumMan/CesiumMan.glb", "BVH_Pirouette/pirouette.bvh"}) {
    SCOPED_TRACE(file);
    ASSERT_OK(server.Upload("m", FileContents(CorpusFolder() / file),
                            std::filesystem::path(file).filename()));
    // In a picture this large, only the budget coarsens it.
    const auto draw = [&](int64_t budget) {
      return server.Call<v1::Picture>(
          "Thumbnail",
          absl::StrFormat(R"({"model": "m", "shading": "UNLIT", "triangleBudget": %d})", budget));
    };
    ASSERT_OK_AND_ASSIGN(const v1::Picture whole, draw(1'000'000));
    ASSERT_OK_AND_ASSIGN(const v1::Picture coarse, draw(whole.triangles() * 6 / 10));
    EXPECT_LE(coarse.triangles(), whole.triangles() * 6 / 10);
    EXPECT_GT(Compare(DecodePicture(whole.data()), DecodePicture(coarse.data())).overlap, 0.7);
  }
}

// The measure of `./dev bench knights`: the largest difference between the mean channels of each
// block of 8 x 8 pixels, averaged over the rows from 200 down.
double BlockError(const DecodedPicture& a, const DecodedPicture& b) {
  constexpr int kBlock = 8;
  double sum = 0;
  int blocks = 0;
  for (int top = 200; top < a.height; top += kBlock) {
    for (int left = 0; left < a.width; left += kBlock, ++blocks) {
      glm::ivec3 difference(0);
      for (int i = 0; i < kBlock * kBlock; ++i) {
        const int pixel = (top + i / kBlock) * a.width + left + i % kBlock;
        for (int c = 0; c < 3; ++c) difference[c] += a.pixels[pixel][c] - b.pixels[pixel][c];
      }
      sum += MaxComponent(glm::abs(difference));
    }
  }
  return sum / (blocks * kBlock * kBlock);
}

TEST(CorpusPicturesTest, CrowdOfKnightsKeepsItsColoursAtFast) {
  SKIP_WITHOUT_CORPUS();
  const PictureServer server;
  ASSERT_OK(server.Upload("knight", FileContents(CorpusFolder() / "KayKitKnight/Knight.glb"),
                          "Knight.glb"));
  server.Apply(R"({"spawn": {"name": "ground", "model": "ground"}},
      {"scatter": {"entity": {"name": "knight", "model": "knight", "animation": "Walking_A"},
                   "count": 2000, "disc": {"radius": 45}, "randomPhase": true,
                   "paths": {"radius": 6}}})");
  const auto draw = [&](const std::string& quality) {
    return DecodePicture(
        server
            .OfWorld("snapshot.png?shading=unlit&shadows=false&eye=0,9,52&target=0,0,20&quality=" +
                     quality)
            .body);
  };
  EXPECT_LE(BlockError(draw("fast"), draw("high")), 8);
}

}  // namespace
}  // namespace orrery
