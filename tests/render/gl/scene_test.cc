// Several instances together: shadows, depth, ids and overlays.

#include <set>

#include "render/plan/planner.h"
#include "tests/render/support/drawing.h"
#include "tests/render/support/props.h"
#include "tests/support/matchers.h"

namespace orrery::render {
namespace {

glm::ivec2 PixelOf(const DrawList& list, const glm::dvec3& point) {
  const glm::dvec4 clip =
      list.camera.ProjectionMatrix(list.aspect()) * list.camera.ViewMatrix() * glm::dvec4(point, 1);
  return (glm::dvec2(clip.x, -clip.y) / clip.w + 1.0) / 2.0 * glm::dvec2(list.width, list.height);
}

// A ball of radius 1 on a grey floor. The sun is 45 degrees up in the west, so the shadow of the
// ball's centre falls a metre east of its foot.
DrawList Park(double floor_reach, const glm::dvec3& origin = glm::dvec3(0)) {
  DrawList list{.width = 160,
                .height = 120,
                .camera = Camera::LookingAt(origin + glm::dvec3(0, 5, 8), origin),
                .environment = Environment::Outdoors()};
  list.environment.sun.direction = {-1, 1, 0};
  list.environment.haze_distance = 0;
  const Material grey{.base_color = {0.4, 0.4, 0.4, 1}};
  AddInstance(list, ModelOf(Square(), grey), {origin, Facing({0, 1, 0}), glm::dvec3(floor_reach)});
  AddInstance(list, ModelOf(Ball(), grey), {origin + glm::dvec3(0, 1, 0)});
  return list;
}

// How much darker shadows make the picture at `point`, out of 255.
int ShadeAt(DrawList list, const glm::dvec3& point) {
  const glm::ivec2 pixel = PixelOf(list, point);
  const int shaded = PixelAt(Draw(list), pixel.x, pixel.y).r;
  list.quality.shadows = Shadows::kNone;
  return PixelAt(Draw(list), pixel.x, pixel.y).r - shaded;
}

TEST(ShadowTest, FallsAwayFromTheSunInSmallAndLargeScenes) {
  for (const Quality& quality : {Quality::High(), Quality::Balanced()}) {
    for (const double floor_reach : {5.0, 5000.0}) {
      DrawList list = Park(floor_reach);
      list.quality = quality;
      EXPECT_GT(ShadeAt(list, {2.1, 0, 0}), 40);  // It ends at 1 + sqrt(2).
      EXPECT_EQ(ShadeAt(list, {2.9, 0, 0}), 0);
      EXPECT_EQ(ShadeAt(list, {-1.5, 0, 0}), 0);
      EXPECT_LE(ShadeAt(list, {-0.5, 1.7, 0.51}), 1);
    }
  }
}

TEST(ShadowTest, IsAsDarkNearbyInASceneThatOutrunsTheCascades) {
  for (const double yaw : {0, 30, 60, 90}) {
    const auto shade = [&](double floor_reach) {
      DrawList list = Park(floor_reach);
      const glm::dvec3 eye =
          glm::angleAxis(glm::radians(yaw), glm::dvec3(0, 1, 0)) * glm::dvec3(0, 4, 10);
      list.camera = Camera::LookingAt(eye, {0, 1, 0});
      list.camera.fov_degrees = 35;
      return ShadeAt(list, {1.8, 0, 0});
    };
    EXPECT_NEAR(shade(5000), shade(5), 2) << yaw;
  }
}

TEST(ShadowTest, SurfaceDoesNotShadowItself) {
  for (const Quality& quality : {Quality::High(), Quality::Balanced()}) {
    for (const float slope : {0.2F, 1.0F, 5.0F}) {
      DrawList list = FrontView();
      list.environment.sun.direction = {1, 0.6, slope};
      list.quality = quality;
      AddInstance(list, ModelOf(Square()));
      const Frame shadowed = Draw(list);
      list.quality.shadows = Shadows::kNone;
      EXPECT_LT(MeanDifference(shadowed, Draw(list)), 0.02) << slope;
    }
  }
}

TEST(ShadowTest, ComesFromOutsideTheViewAndNotFromAHole) {
  DrawList list = Park(5000);
  list.instances[1].transform.position = {-18, 18, 0};
  const Sphere ball{list.instances[1].transform.position, 1};
  ASSERT_FALSE(Touches(list.camera.ToFrustum(list.aspect()), ball));
  EXPECT_TRUE(Touches(list.Reach(), ball));
  EXPECT_GT(ShadeAt(list, {0, 0, 0}), 40);
  EXPECT_EQ(Draw(list).instances_drawn, 1);

  list.instances[1].model =
      ModelOf(Ball(), {.base_color = {1, 1, 1, 0.1}, .alpha_mode = AlphaMode::kMask});
  EXPECT_EQ(ShadeAt(list, {0, 0, 0}), 0);
}

TEST(ShadowTest, BlobLiesOnTheGroundAndNotInTheAir) {
  for (const int samples : {1, 4}) {
    DrawList list = Park(50);
    list.quality = Quality::Fast();
    list.quality.samples = samples;
    EXPECT_GT(ShadeAt(list, {0, 0, 0.6}), 15);
    EXPECT_EQ(ShadeAt(list, {2, 0, 0}), 0);

    list.instances[1].transform.position.y = 2;
    const Frame flying = Draw(list);
    list.quality.shadows = Shadows::kNone;
    const glm::ivec2 beneath = PixelOf(list, {0, 1, 0.9});
    EXPECT_EQ(PixelAt(flying, beneath.x, beneath.y), PixelAt(Draw(list), beneath.x, beneath.y));
  }
}

TEST(ShadowTest, BlobSuitsFiguresAndNotRacksOrWhatIsSeeThrough) {
  Primitive block = Ball(4);
  for (glm::vec3& position : block.positions) position = glm::round(position);
  const auto has_blob = [](const Asset& asset, const glm::dvec3& scale, float alpha) {
    DrawList list = Park(50);
    list.quality = Quality::Fast();
    list.instances[1].model = Compiled(asset);
    list.instances[1].transform.scale = scale;
    list.instances[1].tint.a = alpha;
    return !Planner().PlanFor(list).blobs.empty();
  };
  const glm::dvec3 even(1);
  EXPECT_TRUE(has_blob(AssetOf(Ball()), even, 1));
  EXPECT_FALSE(has_blob(AssetOf(Ball()), even, 0.3));
  EXPECT_FALSE(has_blob(AssetOf(Ball()), {4, 1, 1}, 1));
  EXPECT_FALSE(has_blob(
      AssetOf(Ball(), {.base_color = {1, 1, 1, 0.3}, .alpha_mode = AlphaMode::kBlend}), even, 1));
  EXPECT_FALSE(has_blob(AssetOf(block), even, 1));

  block.influences = 1;
  block.joints.resize(block.positions.size());
  block.weights.resize(block.positions.size(), 1);
  Asset figure = AssetOf(block);
  figure.nodes[0].skin = 0;
  figure.skins = {{.joints = {0}}};
  EXPECT_TRUE(has_blob(figure, even, 1));
}

TEST(ShadowTest, TerrainShadesItselfBehindARidgeAndUnderARoof) {
  // Strips along z, each from one point in x and y to the next. The last is a roof.
  Primitive land;
  const auto add_strip = [&](glm::vec2 from, glm::vec2 to) {
    const auto first = static_cast<uint32_t>(land.positions.size());
    land.positions.insert(land.positions.end(), {{from, 30}, {to, 30}, {to, -30}, {from, -30}});
    for (const uint32_t index : Square().indices) land.indices.push_back(first + index);
  };
  add_strip({-30, 0}, {-5, 0});
  add_strip({-5, 0}, {-4, 2});
  add_strip({-4, 2}, {-3.5, 0});
  add_strip({-3.5, 0}, {30, 0});
  add_strip({1, 1.5}, {2, 1.5});
  DrawList list = Park(1);
  list.instances[0] = {.model = ModelOf(land, {.base_color = {0.4, 0.4, 0.4, 1}})};
  list.instances[1].transform.position.z = -20;
  EXPECT_EQ(Planner().PlanFor(list).shadows.cascades[0].batches.back().casting_faces,
            CastingFaces::kAllButLitGround);
  EXPECT_GT(ShadeAt(list, {-2.8, 0, 0}), 40);
  EXPECT_GT(ShadeAt(list, {3.2, 0, 0}), 40);
  EXPECT_EQ(ShadeAt(list, {-1, 0, 0}), 0);
}

TEST(ShadowTest, OfWhatStaysPutIsKeptAndOfWhatMovesIsNot) {
  DrawList list = Park(5000);
  AddInstance(list, ModelOf(Ball(8)), {{-3, 1, 2}});
  const Frame first = Draw(list);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(Draw(list).rgba, first.rgba);

  DrawList moved = list;
  for (const double z : {1.0, 0.0, -1.0}) {
    moved.instances[2].transform.position.z = z;
    EXPECT_GT(ShadeAt(moved, {2.1, 0, 0}), 40);
    EXPECT_GT(ShadeAt(moved, {-1.2, 0, z}), 40);
    EXPECT_EQ(ShadeAt(moved, {-1.2, 0, 2.5}), 0);
  }
  moved.instances.erase(moved.instances.begin() + 1);
  EXPECT_EQ(ShadeAt(moved, {2.1, 0, 0}), 0);
  EXPECT_EQ(Draw(list).rgba, first.rgba);
}

TEST(FarAwayTest, NothingShakesFiveThousandKilometresOut) {
  const glm::dvec3 far(5e6, 1234.567, -5e6);
  for (int step = 0; step < 4; ++step) {
    DrawList here = Park(100);
    DrawList there = Park(100, far);
    for (DrawList* list : {&here, &there}) {
      list->camera.eye.x += 0.013 * step;
      list->instances[1].transform.position.z += 0.007 * step;
    }
    EXPECT_GT(ShadeAt(there, far + glm::dvec3(2.1, 0, 0)), 40);
    // A shadow map's texels are fixed in the world, so they do fall differently.
    here.quality.shadows = there.quality.shadows = Shadows::kNone;
    EXPECT_LT(MeanDifference(Draw(here), Draw(there)), 0.002);
  }
}

TEST(OutputTest, DepthIsMetresAlongTheLineOfSight) {
  for (const Projection projection : {Projection::kPerspective, Projection::kOrthographic}) {
    DrawList list = FrontView();
    list.camera.projection = projection;
    list.output = Output::kDepth;
    list.environment = Environment::Outdoors();
    AddInstance(list, ModelOf(Square()), {.position = {0, 100, -2.5}, .scale = glm::dvec3(100)});
    const Frame frame = Draw(list);
    EXPECT_TRUE(frame.rgba.empty());
    for (int i = 0; i < 64 * 64; ++i) ASSERT_NEAR(frame.depth[i], i < 64 * 32 ? 12.5 : 0, 1e-4);
  }
}

TEST(OutputTest, NearAndFarPlanesCut) {
  DrawList list = FrontView();
  list.output = Output::kDepth;
  list.camera.near = 9.5;
  list.camera.far = 10.5;
  AddInstance(list, ModelOf(Ball(), {.double_sided = true}));
  const Frame frame = Draw(list);
  EXPECT_EQ(frame.depth[32 * 64 + 32], 0);
  EXPECT_NEAR(frame.depth[32 * 64 + 17], 9.6, 0.05);
}

TEST(OutputTest, IdsAreWholeAndNeverBlended) {
  constexpr uint64_t kLarge = 0xfedcba9876543210;
  DrawList list = FrontView();
  list.output = Output::kIds;
  const Material glass{.base_color = {1, 1, 1, 0.3}, .alpha_mode = AlphaMode::kBlend};
  const Material hole{.base_color = {1, 1, 1, 0.3}, .alpha_mode = AlphaMode::kMask};
  AddInstance(list, ModelOf(Ball()), {{-0.5, 0.5, 0}}).id = kLarge;
  AddInstance(list, ModelOf(Ball(), glass), {{0.5, -0.5, 2}}).id = 7;
  AddInstance(list, ModelOf(Ball(), hole), {{0, 0, 5}}).id = 8;
  const Frame frame = Draw(list);
  EXPECT_EQ(std::set(frame.ids.begin(), frame.ids.end()), (std::set<uint64_t>{0, 7, kLarge}));
  EXPECT_EQ(frame.ids[20 * 64 + 20], kLarge);
  EXPECT_EQ(frame.ids[32 * 64 + 32], 7);
}

TEST(OverlayTest, ShowsBonesThroughTheModelAndTheBoxAroundItsPose) {
  Asset asset = AssetOf(Ball(), {.base_color = {0, 0, 0, 1}, .unlit = true});
  asset.nodes.push_back({.parent = 0, .rest = {.position = {0.75, 0, 0}}});
  DrawList list = FrontView();
  list.width = list.height = 512;
  AddInstance(list, Compiled(asset));
  const auto at = [&](const glm::dvec3& point) {
    const glm::ivec2 pixel = PixelOf(list, point);
    return PixelAt(Draw(list), pixel.x, pixel.y);
  };
  const glm::dvec3 on_bone(0.4, 0, 0);
  const glm::dvec3 on_box(0.9, 1, 0);

  list.overlays = {.skeleton = true};
  EXPECT_GT(at(on_bone).b, 200);
  EXPECT_GT(at({0.75, 0, 0}).r, 200);
  EXPECT_EQ(at(on_box).a, 0);
  list.overlays = {.bounds = true};
  EXPECT_EQ(at(on_bone).b, 0);
  EXPECT_GT(at(on_box).g, 200);
}

TEST(SceneTest, PictureOwesNothingToThoseBeforeIt) {
  const DrawList park = Park(50);
  const Frame first = Draw(park);
  for (const Output output : {Output::kColor, Output::kDepth, Output::kIds}) {
    DrawList other = Park(3);
    other.output = output;
    other.quality = Quality::Fast();
    other.overlays = {.skeleton = true, .bounds = true};
    other.instances[1].tint = {1, 0, 0, 0.5};
    Draw(other);
    EXPECT_EQ(Draw(park).rgba, first.rgba);
  }
}

TEST(SceneTest, DegenerateInstancesDoNoHarm) {
  DrawList list = Park(50);
  const Frame expected = Draw(list);
  const std::shared_ptr<const Model> ball = list.instances[1].model;
  AddInstance(list, ball, {.scale = glm::dvec3(0)});
  AddInstance(list, ball, {.scale = glm::dvec3(1e300)});
  AddInstance(list, ball, {.position = glm::dvec3(1e300)});
  AddInstance(list, Compiled({.nodes = {{.name = "no geometry"}}}));
  EXPECT_EQ(Draw(list).rgba, expected.rgba);
}

}  // namespace
}  // namespace orrery::render
