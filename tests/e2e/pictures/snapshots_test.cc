#include <absl/strings/str_cat.h>

#include <glm/matrix.hpp>
#include <set>

#include "orrery/v1/session.pb.h"
#include "tests/e2e/pictures/picture_server.h"

namespace orrery {
namespace {

using absl::StrCat;
using testing::ElementsAre;

// Of an id picture that is 101 pixels square.
struct IdPicture {
  IdPicture(const PictureServer& server, const std::string& camera)
      : pixels(DecodeNpy<uint64_t>(
            server.OfWorld("snapshot.npy?output=ids&width=101&height=101&" + camera).body)),
        ids(pixels.begin(), pixels.end()) {
    ids.erase(0);
  }

  uint64_t middle() const { return pixels.at(pixels.size() / 2); }
  int64_t area(uint64_t id) const { return std::ranges::count(pixels, id); }

  std::vector<uint64_t> pixels;
  std::set<uint64_t> ids;
};

// The point of the world that a pixel shows, as docs/pictures.md works it out.
glm::dvec3 PointAt(const v1::Camera& camera, const glm::dvec2& screen, double depth) {
  glm::dmat4 view;
  glm::dmat4 projection;
  std::ranges::copy(camera.view_matrix(), &view[0][0]);
  std::ranges::copy(camera.projection_matrix(), &projection[0][0]);
  const double w = (projection * glm::dvec4(0, 0, -depth, 1)).w;
  return glm::inverse(view) *
         glm::dvec4(screen.x * w / projection[0][0], screen.y * w / projection[1][1], -depth, 1);
}

TEST(SnapshotsTest, EveryCameraSeesWhatItShould) {
  const PictureServer server;
  server.Apply(R"(
      {"spawn": {"name": "middle", "model": "box"}},
      {"spawn": {"name": "east", "model": "box", "transform": {"position": [4, 0, 0]}}},
      {"spawn": {"name": "above", "model": "box", "transform": {"position": [0, 4, 0]}}},
      {"spawn": {"name": "south", "model": "box", "transform": {"position": [0, 0, 4]},
                 "motions": [{"linear": {"velocity": [0, 0, 100]}}]}})");
  const auto seen = [&](const std::string& camera) { return IdPicture(server, camera); };
  EXPECT_THAT(seen("").ids, ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(seen("eye=-9,0,0&target=0,0,0").middle(), 1U);
  EXPECT_EQ(seen("target=0,0,0&distance=9&yaw_degrees=90&pitch_degrees=0").middle(), 2U);
  EXPECT_EQ(seen("target=0,0,0&distance=9&yaw_degrees=0&pitch_degrees=0").middle(), 4U);
  EXPECT_EQ(seen("target=0,0,0&distance=9&pitch_degrees=170").middle(), 3U);

  const IdPicture flat = seen("eye=-9,0,0&target=0,0,0&orthographic_height=10.1&near=11");
  EXPECT_THAT(flat.ids, ElementsAre(2));
  EXPECT_NEAR(flat.area(2), 100, 21);

  ASSERT_OK(server.Do("Step", R"({"world": "w", "ticks": 10})"));
  EXPECT_EQ(seen("follow=south").middle(), 4U);
  EXPECT_THAT(seen("follow=south&eye=5,0,0&target=0,0,0").ids, ElementsAre(4));
  EXPECT_EQ(seen("eye=5,0,304&target=0,0,304&time=3").middle(), 4U);
  ExpectRefusal(server.Get("/v1/worlds/w/snapshot.png?follow=ghost"), 404, "ENTITY_NOT_FOUND");
  ExpectRefusal(server.Get("/v1/worlds/nowhere/snapshot.png"), 404, "WORLD_NOT_FOUND");
}

TEST(SnapshotsTest, ASessionSeesOnlyItsOwnEntitiesAndPoses) {
  const PictureServer server;
  server.Apply(R"(
      {"spawn": {"name": "near", "model": "arm"}},
      {"spawn": {"name": "far", "model": "arm", "transform": {"position": [5, 0, 0]}}})");
  auto updates = server.Watch<v1::SessionUpdate>(
      "Subscribe", R"({"world": "w", "view": {"region": {"sphere": {"radius": 1}}}})");
  const std::string session = updates.Next().value().session();
  const std::string camera = "eye=0,1,14&target=0,1,0";
  const IdPicture shared(server, camera);
  const IdPicture before(server, StrCat(camera, "&session=", session));
  EXPECT_THAT(shared.ids, ElementsAre(1, 2));
  EXPECT_THAT(before.ids, ElementsAre(1));
  EXPECT_THAT(IdPicture(server, "session=" + session).ids, ElementsAre(1));

  ASSERT_OK(server.Do("AnimatePrivately", StrCat(R"({"world": "w", "session": ")", session, R"(",
      "entity": "near", "animation": {"clip": "bend", "time": 1, "paused": true}})")));
  EXPECT_TRUE(IdPicture(server, StrCat(camera, "&session=", session)).pixels != before.pixels);
  EXPECT_TRUE(IdPicture(server, camera).pixels == shared.pixels);
}

TEST(SnapshotsTest, DepthIdsAndTheCameraGiveBackTheSurfaceFarFromTheOrigin) {
  const PictureServer server;
  server.Apply(R"({"spawn": {"name": "ball", "model": "sphere",
                             "transform": {"position": [5000000, 0, 0], "scale": 4}}})");
  for (const std::string camera : {"eye=5000004,3,5", "eye=5000004,3,5&orthographic"}) {
    SCOPED_TRACE(camera);
    const auto get = [&](const char* file) {
      return server.OfWorld(StrCat(file, "&width=40&height=30&", camera));
    };
    const HttpResponse response = get("snapshot.npy?output=depth");
    EXPECT_EQ(response.Header("cache-control"), "no-store");
    const auto matrices = FromJson<v1::Camera>(response.Header("orrery-camera"));
    const std::vector<float> metres = DecodeNpy<float>(response.body);
    const DecodedPicture millimetres = DecodePicture(get("snapshot.png?output=depth").body);
    const DecodedPicture ids = DecodePicture(get("snapshot.png?output=ids").body);
    ASSERT_EQ(metres.size(), 1200U);
    EXPECT_GT(OpaquePixels(ids), 200);

    const auto number = [](const DecodedPicture::Pixel& pixel) {
      return 65536 * pixel[0] + 256 * pixel[1] + pixel[2];
    };
    for (int i = 0; i < 1200; ++i) {
      ASSERT_EQ(number(ids.pixels.at(i)), metres[i] > 0 ? 1 : 0);
      ASSERT_NEAR(number(millimetres.pixels.at(i)), 1000 * metres[i], 0.51);
      if (metres[i] == 0) continue;
      const auto [row, column] = std::div(i, 40);
      const glm::dvec2 screen(2 * (column + 0.5) / 40 - 1, 1 - 2 * (row + 0.5) / 30);
      // The ball's facets, and its levels of detail, lie a little inside its radius.
      ASSERT_NEAR(glm::distance(PointAt(matrices, screen, metres[i]), {5e6, 0, 0}), 1.95, 0.06);
    }
  }
}

TEST(SnapshotsTest, LightsBackgroundAndTintCanBeSet) {
  const PictureServer server;
  server.Apply(R"({"spawn": {"name": "a", "model": "box", "tint": "#00ff00"}},
                  {"setLighting": {"lighting": {"backgroundColor": "#ff0000"}}})");
  const auto get = [&](const char* more) {
    return DecodePicture(
        server.OfWorld(StrCat("snapshot.png?width=32&height=32&eye=0,0,3&quality=fast", more))
            .body);
  };
  const DecodedPicture lit = get("");
  EXPECT_THAT(lit.At(0, 0), ElementsAre(255, 0, 0, 255));
  EXPECT_GT(lit.At(16, 16)[1], lit.At(16, 16)[0] + 150);
  EXPECT_THAT(get("&background=1e90ff").At(0, 0), ElementsAre(0x1e, 0x90, 0xff, 255));
  EXPECT_EQ(get("&background=transparent").At(0, 0)[3], 0);
  EXPECT_LT(get("&lighting.sun_intensity=0").At(16, 16)[1], lit.At(16, 16)[1] - 30);
}

TEST(SnapshotsTest, TheDemoNeedsNoParameters) {
  const PictureServer server({"--demo"});
  ASSERT_OK_AND_ASSIGN(const auto picture,
                       server.Call<v1::Picture>("Snapshot", R"({"world": "demo"})"));
  EXPECT_GT(picture.instances_drawn(), 500);
  EXPECT_EQ(picture.instances_over_budget(), 0);
  const DecodedPicture drawn = DecodePicture(picture.data());
  EXPECT_EQ(OpaquePixels(drawn), 1280 * 720);
  EXPECT_GT(drawn.At(20, 0)[2], drawn.At(20, 0)[0] + 30) << "The sky is blue.";

  ASSERT_OK_AND_ASSIGN(const auto thrifty, server.Call<v1::Picture>("Snapshot", R"(
      {"world": "demo", "width": 320, "quality": "FAST", "triangleBudget": 20000})"));
  EXPECT_LE(thrifty.triangles(), 20000);
  EXPECT_GT(thrifty.instances_over_budget(), 0);
}

}  // namespace
}  // namespace orrery
