// Proxies, triangle culling and lighting at the vertices, each against the picture without it.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <glm/ext/matrix_transform.hpp>
#include <set>

#include "render/gl/context.h"
#include "render/gl/plan_executor.h"
#include "render/plan/planner.h"
#include "render/plan/triangle_culler.h"
#include "sim/base/random.h"
#include "tests/render/support/drawing.h"
#include "tests/render/support/props.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::render {
namespace {

enum FigureNode { kBody, kHelmet, kFeet, kNeck };

// A ball whose texture is an atlas: red above, blue below, and a green that no triangle uses in
// between. Its upper half follows kNeck, and its lower half kFeet. Beside it is a grey helmet with
// a yellow head just inside.
std::shared_ptr<const Model> Figure() {
  const Primitive ball = Ball(12);
  Primitive body{.material = 0, .influences = 1};
  for (size_t i = 0; i < ball.indices.size(); ++i) {
    const glm::vec3& position = ball.positions[ball.indices[i]];
    const bool upper = i < ball.indices.size() / 2;
    body.positions.push_back(position);
    body.normals.push_back(position);
    body.uvs[0].emplace_back(upper ? 0.1 : 0.9, 0.5);
    body.joints.push_back(position.y > 0);
    body.weights.push_back(1);
    body.indices.push_back(i);
  }
  Primitive helmet = ball;
  helmet.material = 1;
  Primitive head = Ball(7);
  head.material = 2;
  for (glm::vec3& position : head.positions) position *= 0.95F;
  const glm::u8vec4 red(255, 0, 0, 255);
  const glm::u8vec4 blue(0, 0, 255, 255);
  return Compiled({
      .nodes = {{.name = "body", .mesh = 0, .skin = 0},
                {.name = "helmet",
                 .rest = {.position = {0, 1.5, 0}, .scale = glm::vec3(0.6)},
                 .mesh = 1},
                {.name = "feet"},
                {.name = "neck"}},
      .meshes = {{.primitives = {body}}, {.primitives = {helmet, head}}},
      .skins = {{.joints = {kFeet, kNeck}}},
      .materials = {{.base_color_texture = {.image = 0, .mipmaps = false}},
                    {.base_color = {0.2, 0.2, 0.2, 1}},
                    {.base_color = {1, 1, 0, 1}}},
      .images = {ImageOf(5, {red, red, {0, 255, 0, 255}, blue, blue})},
  });
}

// Rows of figures that lean each its own way, seen from a little above.
DrawList Crowd(int side, double spacing) {
  static const auto* const figure = new std::shared_ptr<const Model>(Figure());
  DrawList list{.width = 320,
                .height = 180,
                .camera = Camera::LookingAt({0, 7, 14}, {0, 0, -6}),
                .environment = Environment::Outdoors(),
                .quality = Quality::Fast()};
  list.environment.background = Background::kColor;
  Random random(TestSeed(1));
  for (int i = 0; i < side * side; ++i) {
    Pose pose{.matrices = ModelInfo(**figure).rest_matrices};
    const glm::mat4 lean = glm::translate(glm::mat4(1), {random.Between(-0.3, 0.3), 0.1, 0});
    pose.matrices[kNeck] = lean;
    pose.matrices[kHelmet] = lean * pose.matrices[kHelmet];
    const int row = i / side;
    const double x = (i % side - side / 2.0 + random.Between(0, 0.5)) * spacing;
    AddInstance(list, *figure,
                {.position = {x, 0, -row * spacing}, .scale = {i % 5 == 0 ? -1 : 1, 1, 1}}, pose);
  }
  return list;
}

DrawList InFullDetail(DrawList list) {
  list.quality.detail_pixels = 0;
  list.quality.triangle_budget = 10'000'000;
  return list;
}

template <typename Predicate>
int CountPixels(const Frame& frame, const Predicate& predicate) {
  int count = 0;
  for (int i = 0; i < frame.width * frame.height; ++i) {
    count += predicate(PixelAt(frame, i % frame.width, i / frame.width));
  }
  return count;
}

bool UsesProxies(const DrawList& list) {
  Planner planner;
  return std::ranges::any_of(planner.PlanFor(list).opaque,
                             [](const Batch& batch) { return batch.shape->is_proxy; });
}

TEST(ProxyTest, KeepsPosesAndColoursWithFarFewerTriangles) {
  DrawList list = Crowd(8, 3);
  list.quality.shading = Shading::kUnlit;
  list.quality.detail_pixels = 1;
  const Frame proxies = Draw(list);
  const Frame full = Draw(InFullDetail(list));
  EXPECT_EQ(proxies.instances_drawn, full.instances_drawn);
  EXPECT_LT(proxies.triangles, full.triangles / 4);
  EXPECT_LT(MeanDifference(proxies, full), 1.5);
  // Neither the unused part of the atlas nor the head shows.
  EXPECT_EQ(CountPixels(proxies, [](glm::ivec4 c) { return c.g > c.b + 60; }), 0);

  DrawList at_rest = InFullDetail(list);
  for (Instance& instance : at_rest.instances) instance.first_matrix = kNone;
  EXPECT_GT(MeanDifference(proxies, Draw(at_rest)), 2 * MeanDifference(proxies, full));
}

TEST(ProxyTest, HidesWhatEachInstanceHides) {
  DrawList list = Crowd(8, 3);
  list.quality.shading = Shading::kUnlit;
  const Frame whole = Draw(list);
  for (size_t i = 0; i < list.instances.size(); ++i) {
    Instance& instance = list.instances[i];
    instance.hidden =
        HiddenNodes(instance.model->rig, std::array{i % 2 == 0 ? int{kHelmet} : int{kBody}});
  }
  EXPECT_TRUE(UsesProxies(list));
  const Frame hidden = Draw(list);
  EXPECT_LT(MeanDifference(hidden, Draw(InFullDetail(list))), 1.5);
  EXPECT_GT(MeanDifference(hidden, whole), 4);
}

TEST(ProxyTest, IsOnlyForColourAndNotForWhatIsNearOrSeeThrough) {
  const DrawList crowd = Crowd(2, 3);
  EXPECT_TRUE(UsesProxies(crowd));
  for (const Output output : {Output::kDepth, Output::kIds, Output::kNormals}) {
    DrawList list = crowd;
    list.output = output;
    EXPECT_FALSE(UsesProxies(list));
  }
  DrawList near = crowd;
  near.width = near.height = 8000;
  EXPECT_FALSE(UsesProxies(near));
  DrawList faded = crowd;
  for (Instance& instance : faded.instances) instance.tint.a = 0.5;
  Planner planner;
  for (const Batch& batch : planner.PlanFor(faded).blended) EXPECT_FALSE(batch.shape->is_proxy);
}

TEST(ProxyTest, WaitsUntilAFineTextureOrAMorphIsTooSmallToSee) {
  Primitive ball = Ball(4);
  for (const glm::vec3& position : ball.positions) ball.uvs[0].emplace_back(position * 9.0F);
  ball.morph_targets.push_back({.positions = ball.positions});
  Asset asset = AssetOf(ball, {.base_color_texture = {.image = 0}});
  asset.meshes[0].morph_target_names = {"grow"};
  asset.images = {ImageOf(2, {{0, 0, 0, 255}, {255, 255, 255, 255}})};
  const auto model = Compiled(asset);
  const auto uses_proxies = [&](double distance, float weight) {
    DrawList list{.quality = Quality::Fast()};
    for (const double x : {-1, 1}) {
      AddInstance(list, model, {{x, 0, distance}}, {.morph_weights = {weight}});
    }
    return UsesProxies(list);
  };
  EXPECT_FALSE(uses_proxies(15, 0));
  EXPECT_TRUE(uses_proxies(200, 0));
  EXPECT_FALSE(uses_proxies(200, 1));
  EXPECT_TRUE(uses_proxies(900, 1));
}

TEST(ProxyTest, FigureThatWalksAwayNeverJumpsInSizeOrColour) {
  DrawList list = Crowd(1, 0);
  list.instances.push_back(list.instances[0]);
  list.instances[1].transform.position.z = 100;
  list.camera = Camera::LookingAt({0, 0.5, 10}, {0, 0.5, 0});
  list.quality.samples = 4;
  std::set<int64_t> triangle_counts;
  for (int step = 0; step < 19; ++step) {
    const double distance = (std::pow(1.15, step) - 1) / 0.15;
    list.instances[0].transform = {{0, 0, -distance}};
    const Frame frame = Draw(list);
    triangle_counts.insert(frame.triangles);
    // No more is wrong than a line one pixel wide round its outline.
    const double outline = 10 * list.height / list.camera.HeightAt(10 + distance);
    const double wrong = MeanDifference(frame, Draw(InFullDetail(list))) * 320 * 180 / 128;
    EXPECT_LT(wrong, outline) << distance;
  }
  EXPECT_GE(triangle_counts.size(), 5);
}

TEST(ProxyTest, OddMeshesDoNoHarm) {
  Random random(TestSeed(1));
  std::vector<Primitive> meshes(5, Ball(4));
  for (uint32_t& index : meshes[0].indices) index = random.Below(meshes[0].positions.size());
  for (glm::vec3& position : meshes[1].positions) position *= glm::vec3(1, 0, 0);
  for (glm::vec3& position : meshes[2].positions) position *= glm::vec3(1, 1e-6, 1e-6);
  for (glm::vec3& position : meshes[3].positions) position.y = 0;
  meshes[4] = Ball(100);
  for (const Primitive& mesh : meshes) {
    DrawList list = FrontView();
    list.quality = Quality::Fast();
    list.camera.height = 16;
    const auto model = ModelOf(mesh, {.double_sided = true});
    for (const double x : {-3, 3}) AddInstance(list, model, {{x, 0, 0}});
    EXPECT_LT(MeanDifference(Draw(list), Draw(InFullDetail(list))), 4);
  }
}

// No ray hits anything here, so each would test every triangle, and their budget runs out.
TEST(ProxyTest, TrianglesThatOverlapInOnePlaneStayVisible) {
  constexpr int kTriangles = 3000;
  Primitive mesh{.material = 0};
  for (int i = 0; i < kTriangles; ++i) {
    for (int corner = 0; corner < 3; ++corner) {
      const double angle = 2.0944 * (corner + static_cast<double>(i) / kTriangles);
      mesh.indices.push_back(mesh.positions.size());
      mesh.positions.emplace_back(std::cos(angle), std::sin(angle), 0);
    }
  }
  const auto model = ModelOf(mesh);
  EXPECT_FALSE(ModelInfo(*model).ProxyFor(Occluders::kWholeModel).shapes.empty());
}

Frame DrawWithoutCulling(const DrawList& list, Plan plan) {
  plan.crowded = false;
  const std::unique_ptr<Context> context = *Context::Open("auto");
  PlanExecutor executor(context->device(), GpuModelCache(/*max_bytes=*/0, /*window=*/1));
  return *executor.Execute(list, plan, /*typesetter=*/nullptr);
}

TEST(TriangleCullerTest, LeavesOutMostOfADenseCrowdAndHardlyChangesItsPicture) {
  for (const Projection projection : {Projection::kPerspective, Projection::kOrthographic}) {
    DrawList list = Crowd(30, 1.2);
    list.camera.projection = projection;
    list.camera.height = 14;
    Planner planner;
    const Plan& plan = planner.PlanFor(list);
    ASSERT_TRUE(plan.crowded);
    TriangleCuller culler;
    EXPECT_TRUE(culler.Begin(list, plan, plan.opaque).empty());
    int64_t kept = 0;
    while (const CulledBatches* slice = culler.NextSlice()) kept += slice->indices.size() / 3;
    EXPECT_LT(kept, plan.triangles * 0.35);

    const Frame culled = Draw(list);
    const Frame whole = DrawWithoutCulling(list, plan);
    int different = 0;
    for (size_t i = 0; i < whole.rgba.size(); i += 4) {
      different += std::abs(whole.rgba[i] - culled.rgba[i]) > 8;
    }
    EXPECT_LT(different, 320 * 180 / 200);  // Those that show through the narrowest gaps.
  }
}

TEST(ShadingRateTest, VerticesLightSmallTrianglesAndMatteFacetsAsPixelsWould) {
  Primitive floor;
  for (int i = 0; i < 400; ++i) {
    const Primitive square = Square();
    const int row = i / 20;
    for (const uint32_t index : square.indices) {
      floor.indices.push_back(floor.positions.size());
      floor.positions.push_back(square.positions[index] +
                                glm::vec3(2 * (i % 20) - 19, 2 * row - 19, 0));
      floor.normals.push_back(square.normals[index]);
    }
  }
  for (const Quality& quality : {Quality::Balanced(), Quality::High()}) {
    // A texture, though white, is read for each pixel.
    const auto picture = [&](bool textured) {
      DrawList list = Crowd(0, 0);
      list.quality = quality;
      list.quality.detail_pixels = 1e-6;
      const auto model = [&](const Primitive& primitive, float roughness) {
        Asset asset = AssetOf(primitive, {.base_color = {0.5, 0.3, 0.2, 1},
                                          .base_color_texture = {.image = textured ? 0 : kNone},
                                          .roughness = roughness});
        asset.meshes[0].primitives[0].uvs[0].resize(primitive.positions.size());
        asset.images = {ImageOf(1, {{255, 255, 255, 255}})};
        return Compiled(asset);
      };
      AddInstance(list, model(floor, 1), {.rotation = Facing({0, 1, 0})});
      AddInstance(list, model(Ball(), 0.5), {{0, 1, 2}});
      Planner planner;
      for (const Batch& batch : planner.PlanFor(list).opaque) {
        EXPECT_EQ(batch.shading_rate == ShadingRate::kPixel, textured);
      }
      return Draw(list);
    };
    EXPECT_LT(MeanDifference(picture(false), picture(true)), 0.1);
  }
}

}  // namespace
}  // namespace orrery::render
