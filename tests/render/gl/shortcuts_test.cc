// The work that a software device skips, against the picture that is drawn as for a GPU.

#include <cstdlib>
#include <glm/ext/matrix_transform.hpp>
#include <memory>
#include <vector>

#include "render/gl/context.h"
#include "render/gl/plan_executor.h"
#include "render/plan/planner.h"
#include "render/plan/sample_culler.h"
#include "render/plan/screen_mesh.h"
#include "render/plan/still_batches.h"
#include "sim/base/random.h"
#include "tests/render/gl/pixels.h"

namespace orrery::render {
namespace {

// Draws without the shortcuts, in a context of its own.
class PlainRenderer {
 public:
  ~PlainRenderer() { context_->Leave(); }

  Frame Draw(const DrawList& list) {
    EXPECT_TRUE(context_->Enter());
    return *executor_.Execute(list, planner_.PlanFor(list), /*typesetter=*/nullptr);
  }

 private:
  std::unique_ptr<Context> context_ = *Context::Open("auto");
  PlanExecutor executor_{{.software = false}, GpuModelCache(/*max_bytes=*/0, /*window=*/1)};
  Planner planner_;
};

// The two ways to average samples may round differently.
int CountDifferentBytes(const Frame& a, const Frame& b) {
  int count = 0;
  for (size_t i = 0; i < a.rgba.size(); ++i) {
    const size_t alpha = i | 3;
    const auto weighted = [&](const Frame& frame) {
      return i == alpha ? frame.rgba[i] : frame.rgba[i] * frame.rgba[alpha] / 255;
    };
    count += std::abs(weighted(a) - weighted(b)) > 2;
  }
  return count;
}

// A ball with a morph target, whose upper half follows a second joint.
std::shared_ptr<const Model> JointedBall() {
  Primitive ball = Ball(6);
  ball.influences = 1;
  ball.weights.assign(ball.positions.size(), 1);
  ball.morph_targets = {{.positions = std::vector(ball.positions.size(), glm::vec3(0.8, 0, 0))}};
  for (const glm::vec3& position : ball.positions) ball.joints.push_back(position.y > 0);
  Asset asset = AssetOf(ball, Flat({1, 1, 1, 1}));
  asset.nodes[0].skin = 0;
  asset.nodes.push_back({.name = "upper"});
  asset.skins = {{.joints = {0, 1}, .inverse_bind_matrices = {glm::mat4(1), glm::mat4(1)}}};
  return Compiled(asset);
}

// Strips with gaps of a third of a pixel in a FrontView, through which only some samples see.
std::shared_ptr<const Model> Fence() {
  Primitive fence;
  for (int strip = 0; strip < 16; ++strip) {
    const Primitive square = Square();
    for (const uint32_t index : square.indices) {
      fence.indices.push_back(fence.positions.size());
      fence.positions.push_back(square.positions[index] * glm::vec3(0.052, 1, 1) +
                                glm::vec3(0.125 * strip - 1, 0, 0));
    }
  }
  return ModelOf(fence, Flat({1, 1, 1, 1}));
}

TEST(ShortcutsTest, HiddenTrianglesAndBlankTilesChangeNoAntiAliasedPicture) {
  Material two_sided = Flat({1, 1, 1, 1});
  two_sided.double_sided = true;
  const auto jointed = JointedBall();
  const std::vector models = {jointed,
                              Fence(),
                              ModelOf(Ball(8), two_sided),
                              ModelOf(Square(), two_sided),
                              ModelOf(Square(), Flat({1, 1, 1, 0.1}, AlphaMode::kMask)),
                              ModelOf(Square(), Flat({1, 1, 1, 0.5}, AlphaMode::kBlend))};
  PlainRenderer plain;
  Random random(1);
  const auto any = [&](double low, double high) {
    return glm::dvec3{random.Between(low, high), random.Between(low, high),
                      random.Between(low, high)};
  };
  int culled_pictures = 0;
  for (int i = 0; i < 40; ++i) {
    DrawList list = FrontView();
    list.width = 150;  // No whole number of tiles.
    list.height = 100;
    list.camera.height = 6.25;
    list.quality.detail_pixels = 0;
    if (i % 2 == 0) list.camera.projection = Projection::kPerspective;
    if (i % 10 > 6) list.environment.background = Background::kColor;
    const glm::dvec3 middle = any(-2, 2);
    for (int j = 0; j < 24; ++j) {
      const auto& model = models[j % models.size()];
      Pose pose;
      if (model == jointed) {
        const glm::mat4 lifted = glm::translate(glm::mat4(1), glm::vec3(any(0, 1)));
        const glm::vec3 stretch(1, j < 12 ? 1 : 1.5, 1);
        pose = {{glm::mat4(1), glm::scale(glm::rotate(lifted, 0.5F, {0, 0, 1}), stretch)}, {1}};
      }
      Transform transform = Turned(random.Between(-100, 100), {0, 1, 0});
      transform.position = middle + any(-1, 1) * glm::dvec3(0.6, 0.6, 2);
      transform.scale.x = j % 5 == 0 ? -1 : 1;
      AddInstance(list, model, transform, pose).tint = {any(0, 1), 1};
    }

    Planner planner;
    ScreenMesh mesh;
    ASSERT_TRUE(mesh.Project(list, planner.PlanFor(list)));
    culled_pictures += SampleCuller::IsWorthwhile(mesh, mesh.CoveredTiles());
    EXPECT_EQ(CountDifferentBytes(Draw(list), plain.Draw(list)), 0) << "picture " << i;
  }
  EXPECT_GT(culled_pictures, 30);
}

TEST(ShortcutsTest, ABallBehindAWallIsCulledButNotBehindAFence) {
  const auto triangles_kept = [](const std::shared_ptr<const Model>& screen) {
    DrawList list = FrontView();
    list.quality.detail_pixels = 0;
    AddInstance(list, screen, {{0, 0, 2}});
    AddInstance(list, ModelOf(Ball(4)), {.scale = glm::dvec3(0.7)});
    Planner planner;
    ScreenMesh mesh;
    EXPECT_TRUE(mesh.Project(list, planner.PlanFor(list)));
    const std::vector<glm::vec2> samples = {
        {0.375, 0.125}, {0.875, 0.375}, {0.125, 0.625}, {0.625, 0.875}};
    return SampleCuller().Cull(mesh, samples).indices.size() / 3;
  };
  EXPECT_EQ(triangles_kept(ModelOf(Square())), 2U);
  EXPECT_GT(triangles_kept(Fence()), 32U + 16);
}

TEST(ShortcutsTest, SavedSceneryFollowsEveryChange) {
  using enum StillBatches::Split::Action;
  DrawList list = FrontView();
  list.quality = Quality::Fast();
  list.quality.reuses_scenery = true;
  list.quality.detail_pixels = 0;
  list.camera.projection = Projection::kPerspective;
  list.environment = Environment::Outdoors();
  // The wall and the post span the scene's depth, so the ball does not move the near or far plane.
  AddInstance(list, ModelOf(Square()), {.position = {0, 0, -3}, .scale = glm::dvec3(3)});
  AddInstance(list, ModelOf(Ball(4)), {.position = {0, 0, 3}, .scale = {0.2, 2, 0.2}});
  AddInstance(list, ModelOf(Ball(6)), {{-2, 0, 0}});

  PlainRenderer plain;
  Planner planner;
  StillBatches still;
  // The change is drawn, then saved, and then restored.
  const auto check = [&](const char* change) {
    for (int frame = 0; frame < 3; ++frame) {
      list.instances[2].transform.position.x += 0.1;
      EXPECT_EQ(CountDifferentBytes(Draw(list), plain.Draw(list)), 0) << change << frame;
      const auto split = still.SplitView(list, planner.PlanFor(list), /*generation=*/0);
      if (frame < 2) continue;
      EXPECT_EQ(split.action, kRestore) << change;
      EXPECT_EQ(split.moving[0].size(), 1U) << change;
    }
  };
  check("nothing");
  list.instances[0].tint = {1, 0, 0, 1};
  check("a tint");
  list.instances[1].transform.position.x = 1;
  check("a place");
  list.environment.sun.intensity = 0.2;
  check("the sun");
  list.environment.background = Background::kColor;
  check("the background");
  list.camera.eye.x = 1;
  check("the camera");
  list.quality.shading = Shading::kUnlit;
  check("the shading");
  list.width = list.height = 48;
  check("the size");
  list.instances[0].model = ModelOf(Square(), Flat({0.5, 1, 1, 1}));
  check("a model");
}

}  // namespace
}  // namespace orrery::render
