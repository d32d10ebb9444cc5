// The vertex shader against its plain twin, DeformedPositions.

#include <glm/ext/matrix_transform.hpp>

#include "render/plan/planner.h"
#include "sim/base/random.h"
#include "sim/model/deform.h"
#include "tests/render/support/drawing.h"
#include "tests/render/support/props.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::render {
namespace {

enum class Stretch { kNone, kEven, kUneven, kMirror };

struct Case {
  const char* name;
  int joints = 6;
  int influences = 4;
  int morph_targets = 0;
  Stretch stretch = Stretch::kNone;
  Skinning skinning = Skinning::kLinear;
  JointFormat format = JointFormat::kQuaternion;
};

glm::vec3 Within(Random& random, double reach) {
  return {random.Between(-reach, reach), random.Between(-reach, reach),
          random.Between(-reach, reach)};
}

// A ball, each vertex of which has joints and morph offsets of its own.
Asset RiggedBall(const Case& test, Random& random) {
  Asset asset = AssetOf(Ball(8), {.double_sided = true});
  asset.skinning = test.skinning;
  asset.nodes[0].rest.position = {5, 5, 5};  // Which a skinned mesh ignores.
  Primitive& ball = asset.meshes[0].primitives[0];
  if (test.joints > 0) {
    asset.nodes[0].skin = 0;
    Skin& skin = asset.skins.emplace_back();
    for (int joint = 0; joint < test.joints; ++joint) {
      const glm::vec3 position = Within(random, 0.5);
      skin.joints.push_back(std::ssize(asset.nodes));
      skin.inverse_bind_matrices.push_back(glm::translate(glm::mat4(1), -position));
      asset.nodes.push_back({.rest = {.position = position}});
    }
    ball.influences = test.influences;
    for (size_t vertex = 0; vertex < ball.positions.size(); ++vertex) {
      const uint64_t first = random.Below(test.joints);
      for (int i = 0; i < test.influences; ++i) {
        ball.joints.push_back((first + i) % test.joints);
        ball.weights.push_back(random.Between(0.1, 1));
      }
    }
  }
  for (int i = 0; i < test.morph_targets; ++i) {
    asset.meshes[0].morph_target_names.emplace_back();
    MorphTarget& target = ball.morph_targets.emplace_back();
    for (size_t v = 0; v < ball.positions.size(); ++v)
      target.positions.push_back(Within(random, 0.05));
  }
  return asset;
}

Pose RandomPose(const Model& model, Stretch stretch, Random& random) {
  Pose pose;
  for (int node = 0; node < model.rig.skeleton.size(); ++node) {
    NodeTransform transform{Within(random, 0.3), glm::quat(Within(random, 0.5))};
    // Near half a turn, where the signs of quaternions differ.
    transform.rotation *= glm::angleAxis(3.1F, glm::normalize(glm::vec3(1, -1, 0)));
    if (stretch == Stretch::kEven) transform.scale = glm::vec3(random.Between(0.7, 1.3));
    if (stretch == Stretch::kUneven) transform.scale += Within(random, 0.3);
    if (stretch == Stretch::kMirror) transform.scale.x = -1;
    pose.matrices.push_back(transform.ToMatrix());
  }
  for (size_t i = 0; i < model.rig.skeleton.morph_names.size(); ++i) {
    pose.morph_weights.push_back(i % 3 == 2 ? 0 : random.Between(-1, 2));
  }
  return pose;
}

std::shared_ptr<const Model> DeformedOnCpu(const Model& model, const Pose& pose) {
  const Primitive& ball = model.meshes[0].primitives[0];
  return ModelOf(
      {.positions = DeformedPositions(model, model.parts[0], ball, pose), .indices = ball.indices},
      {.double_sided = true});
}

class SkinningTest : public testing::TestWithParam<Case> {};

TEST_P(SkinningTest, AgreesWithTheCpu) {
  Random random(TestSeed(1));
  const auto model = Compiled(RiggedBall(GetParam(), random));
  DrawList on_device = FrontView();
  on_device.width = on_device.height = 128;
  on_device.camera.height = 8;
  on_device.output = Output::kDepth;
  DrawList on_cpu = on_device;
  for (const glm::dvec3 position : {glm::dvec3(-2, 2, 0), {2, 2, 1}, {0, -2, -1}}) {
    const Transform transform{position, glm::dquat(glm::dvec3(Within(random, 3))), {1.2, 1, 0.9}};
    const Pose pose = RandomPose(*model, GetParam().stretch, random);
    AddInstance(on_device, model, transform, pose);
    AddInstance(on_cpu, DeformedOnCpu(*model, pose), transform);
  }

  Planner planner;
  const std::vector<Batch>& batches = planner.PlanFor(on_device).opaque;
  ASSERT_EQ(batches.size(), 1);
  EXPECT_EQ(batches[0].joint_format, GetParam().format);

  const std::vector<float> actual = Draw(on_device).depth;
  const std::vector<float> expected = Draw(on_cpu).depth;
  int covered = 0;
  int different = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    covered += expected[i] > 0;
    different += std::abs(actual[i] - expected[i]) > 1e-3;
  }
  EXPECT_GT(covered, 1000);
  // Rounding may move an edge across the middle of a pixel.
  EXPECT_LE(different, covered / 500);
}

INSTANTIATE_TEST_SUITE_P(
    , SkinningTest,
    testing::Values(
        Case{.name = "OneInfluence", .influences = 1},
        Case{.name = "TwoInfluences", .influences = 2}, Case{.name = "FourInfluences"},
        Case{.name = "EightInfluences", .joints = 12, .influences = 8},
        Case{.name = "ThousandsOfJoints", .joints = 2500},
        Case{.name = "EvenScale", .stretch = Stretch::kEven},
        Case{.name = "UnevenScale", .stretch = Stretch::kUneven, .format = JointFormat::kMatrix},
        Case{.name = "Mirrored", .stretch = Stretch::kMirror, .format = JointFormat::kMatrix},
        Case{.name = "DualQuaternions",
             .skinning = Skinning::kDualQuaternion,
             .format = JointFormat::kDualQuaternion},
        Case{.name = "DualQuaternionsWithEvenScale",
             .stretch = Stretch::kEven,
             .skinning = Skinning::kDualQuaternion,
             .format = JointFormat::kDualQuaternion},
        Case{.name = "DualQuaternionsWithUnevenScale",
             .stretch = Stretch::kUneven,
             .skinning = Skinning::kDualQuaternion,
             .format = JointFormat::kScaledDualQuaternion},
        Case{.name = "MirroredDualQuaternions",
             .stretch = Stretch::kMirror,
             .skinning = Skinning::kDualQuaternion,
             .format = JointFormat::kScaledDualQuaternion},
        Case{.name = "Morphs", .joints = 0, .morph_targets = 40, .format = JointFormat::kNone},
        Case{.name = "MorphsThenJoints", .morph_targets = 3}),
    [](const auto& info) { return info.param.name; });

// One-sided and lit, so that normals and winding both show.
TEST(SkinnedNormalsTest, JointCarriesThemAsAnInstanceDoes) {
  const glm::dquat turn(glm::dvec3(0.4, 2, -1));
  for (const Skinning skinning : {Skinning::kLinear, Skinning::kDualQuaternion}) {
    for (const glm::dvec3 scale : {glm::dvec3(1.5), {1.8, 1, 0.5}, {-1, 1, 1}}) {
      Random random(TestSeed(1));
      Asset asset = RiggedBall({.joints = 1, .influences = 1, .skinning = skinning}, random);
      asset.materials[0].double_sided = false;
      asset.skins[0].inverse_bind_matrices.clear();
      const Transform transform{.rotation = turn, .scale = scale};

      DrawList skinned = FrontView();
      AddInstance(skinned, Compiled(asset), {}, {std::vector(2, glm::mat4(transform.ToMatrix()))});
      DrawList rigid = FrontView();
      AddInstance(rigid, ModelOf(Ball(8)), transform);
      EXPECT_LT(MeanDifference(Draw(skinned), Draw(rigid)), 0.02) << scale.x;
    }
  }
}

TEST(SkinnedNormalsTest, MorphTargetTurnsThem) {
  Asset asset = AssetOf(Square());
  asset.meshes[0].morph_target_names = {"lean"};
  asset.meshes[0].primitives[0].morph_targets = {{.normals = std::vector(4, glm::vec3(0, -2, 0))}};
  asset.nodes[0].morph_weights = {0.5F};
  Primitive leaning = Square();
  leaning.normals.assign(4, glm::normalize(glm::vec3(0, -1, 1)));

  DrawList morphed = FrontView();
  AddInstance(morphed, Compiled(asset));
  DrawList plain = FrontView();
  AddInstance(plain, ModelOf(leaning));
  EXPECT_LT(MeanDifference(Draw(morphed), Draw(plain)), 0.02);
}

TEST(SkinnedBoundsTest, PoseFarFromTheBindPoseIsNotCulled) {
  Random random(TestSeed(1));
  const auto model = Compiled(RiggedBall({}, random));
  Pose pose = RandomPose(*model, Stretch::kNone, random);
  for (glm::mat4& matrix : pose.matrices) matrix[3].x += 100;
  DrawList list = FrontView();
  AddInstance(list, model, {.position = {-100, 0, 0}}, pose);
  EXPECT_EQ(PixelAt(Draw(list), 32, 32).a, 255);
}

}  // namespace
}  // namespace orrery::render
