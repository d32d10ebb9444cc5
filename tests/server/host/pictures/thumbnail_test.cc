#include <absl/strings/str_cat.h>

#include "assets/import/source/image.h"
#include "server/host/pictures/thumbnails/picture_cache.h"
#include "sim/model/compile/compile.h"
#include "tests/fixtures/arm.h"
#include "tests/server/host/pictures/pictures_fixture.h"

namespace orrery::server {
namespace {

using absl::StrCat;
using testing::StartsWith;

constexpr char kSquareIds[] = "width: 100 output: OUTPUT_IDS ";
constexpr char kSmall[] = "width: 32 shading: SHADING_UNLIT ";

// In a picture 100 pixels square: in the middle, and nearly touching two edges.
void ExpectTight(const Box& silhouette) {
  EXPECT_NEAR(MaxComponent(silhouette.size()), 92, 3);
  EXPECT_THAT(silhouette.center(), IsNear(glm::dvec3(50, 50, 0), 3));
}

glm::dvec3 HandIn(const render::DrawList& list) { return list.matrices[kHand][3]; }

TEST(ThumbnailTest, DefaultIsALitPngOnNothing) {
  PicturesFixture fixture;
  ASSERT_OK_AND_ASSIGN(const v1::Picture picture, fixture.Thumbnail(""));
  EXPECT_EQ(picture.content_type(), "image/png");
  ASSERT_OK_AND_ASSIGN(const Image image, assets::DecodeImage(picture.data()));
  ASSERT_EQ(image.width, 512);
  ASSERT_EQ(image.height, 512);
  EXPECT_EQ(image.rgba[3], 0);
  const uint8_t* upper_arm = &image.rgba[4 * (400 * 512 + 250)];
  EXPECT_GT(upper_arm[0], 150);
  EXPECT_LT(upper_arm[2], 100);
  EXPECT_EQ(upper_arm[3], 255);
}

TEST(ThumbnailTest, FramesTheActualPoseFromAnySide) {
  PicturesFixture fixture;
  for (const char* request : {"", "clip: 'bend' time: 1", "clip: 'lift' time: 0.9",
                              "clip: 'swing' time: 1 yaw_degrees: 10 fov_degrees: 90",
                              "clip: 'bend' time: 1 pitch_degrees: 400", "orthographic: true",
                              "clip: 'bend' time: 0.7 up {x: 1}"}) {
    SCOPED_TRACE(request);
    ExpectTight(Silhouette(fixture.Thumbnail(StrCat(kSquareIds, request))));
  }
}

TEST(ThumbnailTest, HiddenNodesAreNeitherDrawnNorFramed) {
  PicturesFixture fixture;
  Asset asset = ArmAsset();
  asset.nodes.push_back({.name = "holder", .parent = kHand, .rest = {{3, 0, 0}}});
  asset.nodes.push_back({.name = "spare", .parent = kArmSkin + 1, .mesh = 0});
  fixture.models.AddBuiltin("laden", *CompileModel(std::move(asset)));
  const auto picture = [&](const char* more) {
    return fixture.Thumbnail(StrCat(kSquareIds, "model: 'laden' ", more));
  };
  const std::string plain = fixture.Thumbnail(kSquareIds)->data();
  EXPECT_TRUE(picture("")->data() != plain);
  EXPECT_TRUE(picture("hidden_nodes: 'holder'")->data() == plain);
  EXPECT_EQ(picture("hidden_nodes: ['spare', 'skin']")->triangles(), 0);
  EXPECT_THAT(picture("hidden_nodes: 'sword'"), FailsWith("NODE_NOT_FOUND", "hiddenNodes"));
}

TEST(ThumbnailTest, AnySizeOfModelFitsBetweenNearAndFar) {
  PicturesFixture fixture;
  const Box usual = Silhouette(fixture.Thumbnail(kSquareIds));
  for (const float scale : {1e-5F, 1e6F}) {
    Asset asset = ArmAsset();
    asset.nodes[kShoulder].rest.scale = glm::vec3(scale);
    fixture.models.AddBuiltin(StrCat("arm", scale > 1), *CompileModel(std::move(asset)));
    EXPECT_EQ(Silhouette(fixture.Thumbnail(StrCat(kSquareIds, "model: 'arm", scale > 1, "'"))),
              usual);
  }
}

TEST(ThumbnailTest, TimeIsClipTime) {
  PicturesFixture fixture;
  const auto hand_at = [&](const char* request) {
    EXPECT_OK(fixture.Thumbnail(StrCat(kSmall, request)));
    return HandIn(fixture.last_list());
  };
  EXPECT_THAT(hand_at(""), IsNear(glm::dvec3(0, 2, 0), 1e-4));
  EXPECT_THAT(hand_at("clip: 'lift' time: 1"), IsNear(glm::dvec3(0, 3, 0), 1e-4));
  EXPECT_THAT(hand_at("clip: '2' time: 1.25"), IsNear(glm::dvec3(0, 2.25, 0), 1e-4));
  EXPECT_THAT(hand_at("time: 1"), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
}

TEST(ThumbnailTest, DepthAndMatricesGiveBackTheSurface) {
  PicturesFixture fixture;
  for (const char* projection : {"", "orthographic_height: 3"}) {
    const auto picture = fixture.Thumbnail(StrCat(
        "width: 41 height: 31 output: OUTPUT_DEPTH eye {y: 1 z: 5} target {y: 1} ", projection));
    const std::vector<float> depth = ArrayOf<float>(picture);
    EXPECT_EQ(depth[0], 0);
    EXPECT_NEAR(depth[15 * 41 + 20], 4.9, 1e-3);

    const v1::Camera& camera = picture->camera();
    glm::dmat4 view;
    glm::dmat4 to_clip;
    std::ranges::copy(camera.view_matrix(), &view[0][0]);
    std::ranges::copy(camera.projection_matrix(), &to_clip[0][0]);
    const glm::dvec4 top = to_clip * view * glm::dvec4(0, 2, 0.1, 1);
    const int row = static_cast<int>(std::lround((1 - top.y / top.w) / 2 * 31));
    EXPECT_GT(depth[row * 41 + 20], 0);
    EXPECT_EQ(depth[(row - 1) * 41 + 20], 0);
  }
}

TEST(ThumbnailTest, LooksStraightDownAndUp) {
  PicturesFixture fixture;
  for (const char* camera : {"eye {y: 5} target {}", "eye {y: -5} target {}",
                             "pitch_degrees: 91 yaw_degrees: 0 distance: 4"}) {
    SCOPED_TRACE(camera);
    EXPECT_THAT(Silhouette(fixture.Thumbnail(StrCat(kSquareIds, camera))).center(),
                IsNear(glm::dvec3(50, 50, 0), 1));
    EXPECT_THAT(fixture.last_list().camera.right(), IsNear(glm::dvec3(1, 0, 0), 1e-9));
  }
}

TEST(ThumbnailTest, SheetsAndAnimationsHaveOneCameraForTheWholeClip) {
  PicturesFixture fixture;
  const auto sheet = fixture.Thumbnail(StrCat(kSquareIds, "clip: 'lift' frames: 4 columns: 4"));
  ASSERT_OK(sheet);
  EXPECT_EQ(sheet->width(), 400);
  EXPECT_NEAR(Silhouette(sheet).size().y, 92, 2);
  fixture.gate->Use([](Gate& gate) {
    ASSERT_EQ(gate.lists.size(), 4U);
    for (int i = 0; i < 4; ++i) {
      EXPECT_NEAR(HandIn(gate.lists[i]).y, 2 + i / 4.0, 1e-4);
      EXPECT_EQ(gate.lists[i].camera, gate.lists[0].camera);
    }
  });

  ASSERT_OK_AND_ASSIGN(const auto preview, fixture.Thumbnail(StrCat(kSmall, "animated: true")));
  EXPECT_EQ(preview.content_type(), "image/webp");
  EXPECT_EQ(preview.frames(), 20);
  EXPECT_THAT(preview.data(), testing::HasSubstr("ANIM"));

  ASSERT_OK(fixture.Thumbnail(StrCat(kSmall, "animated: true turntable: true frames: 4")));
  EXPECT_THAT(fixture.last_list().instances[0].transform.rotation * glm::dvec3(0, 0, 1),
              IsNear(glm::dvec3(-1, 0, 0), 1e-9));
  EXPECT_THAT(HandIn(fixture.last_list()), IsNear(glm::dvec3(0, 2, 0), 1e-4));
}

TEST(ThumbnailTest, TakesBackgroundTintAndQuality) {
  PicturesFixture fixture;
  const std::vector<uint8_t> rgba = ArrayOf<uint8_t>(fixture.Thumbnail(
      "width: 32 format: FORMAT_NPY background: '#1E90ff' tint {r: 1} quality: QUALITY_FAST "
      "shadows: false triangle_budget: 7 skeleton: true lighting {exposure: 2}"));
  EXPECT_THAT(std::span(rgba).first(4), testing::ElementsAre(0x1e, 0x90, 0xff, 255));
  const render::DrawList list = fixture.last_list();
  EXPECT_EQ(list.instances[0].tint, glm::vec4(1, 0, 0, 1));
  EXPECT_EQ(list.quality.shading, render::Shading::kPlain);
  EXPECT_EQ(list.quality.shadows, render::Shadows::kNone);
  EXPECT_EQ(list.quality.triangle_budget, 7);
  EXPECT_EQ(list.environment.exposure, 2 * render::Environment::ThreePointLighting({}).exposure);
  EXPECT_TRUE(list.overlays.skeleton);
}

TEST(ThumbnailTest, IsCachedByContent) {
  PicturesFixture fixture;
  ASSERT_OK_AND_ASSIGN(const v1::Picture first, fixture.Thumbnail(kSmall));
  EXPECT_THAT(first.etag(), StartsWith("\""));
  EXPECT_FALSE(first.immutable());

  fixture.models.AddBuiltin("twin", ArmModel());
  ASSERT_OK_AND_ASSIGN(const auto twin,
                       fixture.Thumbnail(StrCat(kSmall, "model: 'twin' revision: 1")));
  EXPECT_EQ(twin.data(), first.data());
  EXPECT_EQ(twin.etag(), first.etag());
  EXPECT_TRUE(twin.immutable());
  ASSERT_OK_AND_ASSIGN(
      const auto known,
      fixture.Thumbnail(StrCat(kSmall, "if_none_match: '\"other\", W/", first.etag(), "'")));
  EXPECT_TRUE(known.not_modified());
  EXPECT_EQ(known.data(), "");
  EXPECT_THAT(fixture.Thumbnail(StrCat(kSmall, "max_bytes: 10")),
              FailsWith("PICTURE_TOO_LARGE", "maxBytes is 10"));
  EXPECT_EQ(fixture.draws(), 1U);

  Asset other = ArmAsset();
  other.nodes[kElbow].rest.position.x = 1;
  fixture.models.AddBuiltin("other", *CompileModel(std::move(other)));
  EXPECT_NE(fixture.Thumbnail(StrCat(kSmall, "model: 'other'"))->etag(), first.etag());
  EXPECT_NE(fixture.Thumbnail(StrCat(kSmall, "time: 0.5"))->etag(), first.etag());
  EXPECT_EQ(fixture.draws(), 3U);
}

TEST(ThumbnailTest, AnErrorIsNotCached) {
  PicturesFixture fixture;
  fixture.gate->Use(
      [](Gate& gate) { gate.next_failure = Unavailable("RENDER_CONTEXT_LOST", "lost"); });
  EXPECT_THAT(fixture.Thumbnail(kSmall), FailsWith("RENDER_CONTEXT_LOST", ""));
  EXPECT_OK(fixture.Thumbnail(kSmall));
}

TEST(ThumbnailTest, TheCacheDropsWhatWasUsedLongestAgo) {
  PictureCache cache(25'000);
  const auto add = [&](const char* etag, size_t bytes) {
    v1::Picture picture;
    picture.set_etag(etag);
    picture.set_data(std::string(bytes, 'x'));
    cache.Add(picture);
    EXPECT_LE(cache.bytes(), 25'000);
  };
  add("a", 10'000);
  add("b", 10'000);
  EXPECT_TRUE(cache.Find("a"));
  add("c", 10'000);
  add("huge", 30'000);
  EXPECT_TRUE(cache.Find("a") && cache.Find("c"));
  EXPECT_FALSE(cache.Find("b") || cache.Find("huge"));
}

TEST(ThumbnailTest, RefusesBadRequestsWithoutDrawing) {
  PicturesFixture fixture;
  const std::vector<std::array<const char*, 3>> cases = {
      {"model: 'leg'", "MODEL_NOT_FOUND", "leg"},
      {"clip: 'jump'", "CLIP_NOT_FOUND", "bend"},
      {"revision: 2", "MODEL_CHANGED", "revision 1"},
      {"hash: 'abc'", "MODEL_CHANGED", "abc"},
      {"width: 0", "INVALID_NUMBER", "width"},
      {"height: 4097", "PICTURE_TOO_LARGE", "--max-picture-side"},
      {"frames: 241", "PICTURE_TOO_LARGE", "--max-picture-frames"},
      {"frames: 200 animated: true", "PICTURE_TOO_LARGE", "--max-picture-pixels"},
      {"frames: 40 columns: 1", "PICTURE_TOO_LARGE", "columns"},
      {"frames: 4 columns: 0", "INVALID_NUMBER", "columns"},
      {"width: 2000 format: FORMAT_NPY", "PICTURE_TOO_LARGE", "a more compact format"},
      {"triangle_budget: 99999999999", "PICTURE_TOO_LARGE", "--max-triangle-budget"},
      {"image_quality: 0", "INVALID_NUMBER", "image_quality"},
      {"eye {x: 1} target {x: 1}", "INVALID_CAMERA", "same point"},
      {"eye {x: 1} distance: 3", "INVALID_CAMERA", "orbit"},
      {"eye {x: nan}", "INVALID_NUMBER", "eye"},
      {"target {z: 1e300}", "INVALID_NUMBER", "target"},
      {"up {}", "INVALID_NUMBER", "up"},
      {"fov_degrees: 180", "INVALID_NUMBER", "fov_degrees"},
      {"yaw_degrees: inf", "INVALID_NUMBER", "yaw_degrees"},
      {"pitch_degrees: nan", "INVALID_NUMBER", "pitch_degrees"},
      {"distance: 0", "INVALID_NUMBER", "distance"},
      {"orthographic_height: -1", "INVALID_NUMBER", "orthographic_height"},
      {"near: 2 far: 2", "INVALID_NUMBER", "far"},
      {"time: nan", "INVALID_NUMBER", "time"},
      {"fps: 0", "INVALID_NUMBER", "fps"},
      {"tint {r: nan}", "INVALID_NUMBER", "tint"},
      {"lighting {exposure: -1}", "INVALID_NUMBER", "exposure"},
      {"background: '-12'", "INVALID_BACKGROUND", "-12"},
      {"shading: 9", "INVALID_ENUM", "shading"},
      {"animated: true format: FORMAT_PNG", "INVALID_FORMAT", "WebP"},
      {"output: OUTPUT_IDS format: FORMAT_JPEG", "INVALID_FORMAT", "PNG or NPY"},
  };
  for (const auto& [request, reason, text] : cases) {
    EXPECT_THAT(fixture.Thumbnail(request), FailsWith(reason, text)) << request;
  }
  EXPECT_EQ(fixture.draws(), 0U);
}

}  // namespace
}  // namespace orrery::server
