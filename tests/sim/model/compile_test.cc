#include "sim/model/compile/compile.h"

#include <functional>
#include <limits>

#include "sim/model/deform.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

Primitive& TubeOf(Asset& asset) { return asset.meshes[0].primitives[0]; }

TEST(CompileTest, AnOrdinaryModelHasNoWarnings) { EXPECT_THAT(ArmModel()->warnings, IsEmpty()); }

TEST(CompileTest, FlattensDepthFirstAndKeepsReferences) {
  Asset asset{.nodes = {{.name = "finger", .parent = 3, .source_index = 7},
                        {.name = "root"},
                        {.name = "leg", .parent = 1},
                        {.name = "arm", .parent = 1},
                        {.name = "foot", .parent = 2}},
              .clips = {{"point", {TurnTrack(0, {0, 1, 0}, {0, 10})}}},
              .skins = {{.joints = {4, 0}}}};
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  const Skeleton& skeleton = model->rig.skeleton;
  EXPECT_THAT(skeleton.names, ElementsAre("root", "leg", "foot", "arm", "finger"));
  EXPECT_THAT(skeleton.parents, ElementsAre(kNone, 0, 1, 0, 3));
  EXPECT_EQ(skeleton.source_indices[4], 7);
  EXPECT_EQ(model->rig.clips[0].tracks[0].node, 4);
  EXPECT_THAT(model->skins[0].joints, ElementsAre(2, 4));
  EXPECT_EQ(model->skins[0].inverse_bind_matrices, std::vector(2, glm::mat4(1)));
  EXPECT_TRUE(model->rig.box.empty());
}

TEST(CompileTest, MakesNamesUniqueWithoutDisplacingAnAuthors) {
  Asset asset{.nodes = {{"a"}, {"a"}, {""}, {"a.1"}, {"node2"}, {"caf\xE9"}},
              .clips = {{""}, {"run"}, {"run"}, {"0"}}};
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  const Rig& rig = model->rig;
  EXPECT_THAT(rig.skeleton.names, ElementsAre("a", "a.2", "node2.1", "a.1", "node2", "café"));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("1 node names"), HasSubstr("1 clip names")));
  EXPECT_EQ(rig.FindClip("clip0").value(), 0);
  EXPECT_EQ(rig.FindClip("run.1").value(), 2);
  EXPECT_EQ(rig.FindClip("0").value(), 3) << "a name comes before an index";
  EXPECT_EQ(rig.FindClip("1").value(), 1);
  EXPECT_EQ(rig.FindNode("5").value(), 5);
  for (const char* name : {"4", "-1", "1x", " 1", "", "99999999999999999999999"}) {
    EXPECT_THAT(rig.FindClip(name), FailsWith("CLIP_NOT_FOUND", "run.1"));
  }
  EXPECT_THAT(rig.FindNode("b"), FailsWith("NODE_NOT_FOUND", "a.2"));
}

// One point, weighted to as many joints as there are weights.
Asset WeightedPoint(const std::vector<float>& weights) {
  Primitive point{.topology = Topology::kPoints,
                  .positions = {glm::vec3(0)},
                  .influences = static_cast<int>(weights.size()),
                  .weights = weights,
                  .indices = {0}};
  Asset asset{.skins = {Skin()}};
  for (int joint = 0; joint < point.influences; ++joint) {
    point.joints.push_back(joint);
    asset.skins[0].joints.push_back(joint);
    asset.nodes.emplace_back();
  }
  asset.nodes.push_back({.mesh = 0, .skin = 0});
  asset.meshes = {{.primitives = {point}}};
  return asset;
}

TEST(CompileTest, MendsWeights) {
  struct Case {
    std::vector<float> given;
    std::vector<uint16_t> joints;
    std::vector<float> weights;
    const char* warning;
  };
  const std::vector<Case> cases = {
      {{1, 3}, {1, 0, 0, 0}, {0.75, 0.25, 0, 0}, "did not sum to 1"},
      {{0, kNan, -1}, {0, 0, 0, 0}, {1, 0, 0, 0}, "no weight"},
      {{0, 0, 0, 0, 0, 2, 0, 0}, {5, 0, 0, 0}, {1, 0, 0, 0}, "did not sum to 1"},
      {{1, 1, 1, 1, 4}, {4, 0, 1, 2, 3, 0, 0, 0}, {.5, .125, .125, .125, .125, 0, 0, 0}, "sum"},
      {{0.5, 1, 1, 1, 1, 1, 1, 1, 1}, {1, 2, 3, 4, 5, 6, 7, 8}, std::vector(8, 0.125F), "than 8"},
  };
  for (const Case& each : cases) {
    ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(WeightedPoint(each.given)));
    const Primitive& point = model->meshes[0].primitives[0];
    EXPECT_EQ(point.joints, each.joints);
    EXPECT_THAT(point.weights, Pointwise(FloatEq(), each.weights));
    EXPECT_THAT(model->warnings, Contains(HasSubstr(each.warning)));
  }
}

TEST(CompileTest, MendsClips) {
  Asset asset = ArmAsset();
  Asset::Clip& clip = asset.clips[2];
  clip.tracks = {{.times = {0, 9}, .values = {0, 0, 0, 0, 0, 0}},
                 {.times = {2, 1}, .values = {2, 2, 2, 1, 1, 1}},
                 {.property = Track::Property::kRotation,
                  .times = {0, 1},
                  .values = {0, 0, 0, 2, 0, 0, 0, -1}},
                 {.property = Track::Property::kMorphWeights, .times = {0}, .values = {1}},
                 {.property = Track::Property::kScale}};
  clip.markers = {{"late", 20}, {"early", 0.5}};
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));

  const Clip& mended = model->rig.clips[2];
  ASSERT_EQ(mended.tracks.size(), 2);
  EXPECT_THAT(mended.tracks[0].values, ElementsAre(1, 1, 1, 2, 2, 2));
  EXPECT_THAT(mended.tracks[1].values, ElementsAre(0, 0, 0, 1, 0, 0, 0, 1));
  EXPECT_EQ(mended.markers[0].name, "early");
  EXPECT_EQ(mended.markers[1].time, mended.duration);
  EXPECT_THAT(model->warnings,
              ElementsAre(HasSubstr("out of order"), HasSubstr("without morph targets"),
                          HasSubstr("the last is used"), HasSubstr("late")));
}

TEST(CompileTest, MendsMeshes) {
  Asset asset = ArmAsset();
  const size_t indices = TubeOf(asset).indices.size();
  TubeOf(asset).normals[3].x = kNan;
  TubeOf(asset).indices.push_back(0);
  asset.meshes[0].morph_target_names.clear();
  asset.meshes[0].primitives.emplace_back();
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  ASSERT_EQ(model->meshes[0].primitives.size(), 1);
  EXPECT_EQ(model->meshes[0].primitives[0].indices.size(), indices);
  EXPECT_THAT(model->rig.skeleton.morph_names, ElementsAre("target0"));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("not finite")));
}

TEST(CompileTest, RefusesWhatCannotBeMended) {
  const std::vector<std::pair<const char*, std::function<void(Asset&)>>> cases = {
      {"0 nodes", [](Asset& a) { a = {}; }},
      {"cycle", [](Asset& a) { a.nodes[kShoulder].parent = kHand; }},
      {"cycle", [](Asset& a) { a.nodes[kHand].parent = kHand; }},
      {"does not exist", [](Asset& a) { a.nodes[1].parent = 4; }},
      {"does not exist", [](Asset& a) { a.nodes[1].mesh = -2; }},
      {"node 9", [](Asset& a) { a.skins[0].joints[0] = 9; }},
      {"node -1", [](Asset& a) { a.clips[0].tracks[0].node = kNone; }},
      {"elbow", [](Asset& a) { a.nodes[kElbow].rest.rotation.x = kNan; }},
      {"elbow", [](Asset& a) { a.nodes[kElbow].rest.position.x = 1e30F; }},
      {"multiply",
       [](Asset& a) {
         for (Asset::Node& node : a.nodes) node.rest.scale = glm::vec3(1e10F);
       }},
      {"morph weight", [](Asset& a) { a.nodes[kArmSkin].morph_weights = {kNan}; }},
      {"7 values for 2 keys", [](Asset& a) { a.clips[0].tracks[0].values.pop_back(); }},
      {"bend", [](Asset& a) { a.clips[0].tracks[0].times[0] = kNan; }},
      {"lift", [](Asset& a) { a.clips[2].tracks[0].values[0] = kNan; }},
      {"half", [](Asset& a) { a.clips[0].markers[0].time = kNan; }},
      {"position is not finite", [](Asset& a) { TubeOf(a).positions[0].y = kNan; }},
      {"its size", [](Asset& a) { TubeOf(a).positions[0].y = 3e38F; }},
      {"index is 20", [](Asset& a) { TubeOf(a).indices[0] = 20; }},
      {"index is 20", [](Asset& a) { TubeOf(a).levels = {{{0, 1, 20}}}; }},
      {"other attribute", [](Asset& a) { TubeOf(a).weights.pop_back(); }},
      {"other attribute", [](Asset& a) { TubeOf(a).morph_targets[0].positions.pop_back(); }},
      {"joint 2", [](Asset& a) { TubeOf(a).joints[0] = 2; }},
      {"material 1", [](Asset& a) { TubeOf(a).material = 1; }},
      {"1 inverse bind", [](Asset& a) { a.skins[0].inverse_bind_matrices.pop_back(); }},
      {"inverse bind matrix", [](Asset& a) { a.skins[0].inverse_bind_matrices[1][2].x = kNan; }},
      {"paint", [](Asset& a) { a.materials[0].normal_texture.image = 1; }},
      {"paint", [](Asset& a) { a.materials[0].roughness = kNan; }},
      {"1 x 3", [](Asset& a) { a.images[0].height = 3; }},
  };
  for (const auto& [text, damage] : cases) {
    Asset asset = ArmAsset();
    damage(asset);
    EXPECT_THAT(CompileModel(asset), FailsWith("INVALID_MODEL", text));
  }
}

TEST(RestoreTest, BakesAgainAndTrustsNothing) {
  Model model = *ArmModel();
  model.rig.baked = nullptr;
  model.rig.clips[0].baked = nullptr;
  ASSERT_OK(RestoreModel(model));
  EXPECT_TRUE(model.rig.baked && model.rig.clips[0].baked);
  EXPECT_EQ(model.rig.sphere, ArmModel()->rig.sphere);

  const std::vector<std::function<void(Model&)>> damages = {
      [](Model& m) { m.rig.skeleton.parents = {kNone, 0, kNone, 1}; },
      [](Model& m) { m.rig.skeleton.parents[0] = 0; },
      [](Model& m) { m.rig.skeleton.names[1] = "hand"; },
      [](Model& m) { m.rig.skeleton.rest.pop_back(); },
      [](Model& m) { m.rig.skeleton.morph_ranges[kArmSkin].count = 2; },
      [](Model& m) { m.rig.clips[0].duration = 0.7; },
      [](Model& m) { m.rig.clips[0].tracks[0].times = {1, 0}; },
      [](Model& m) { m.rig.clips[0].tracks[0].property = Track::Property{9}; },
      [](Model& m) { m.rig.clips[0].tracks.push_back(m.rig.clips[0].tracks[0]); },
      [](Model& m) { m.rig.node_reaches.clear(); },
      [](Model& m) { m.rig.sphere.radius = kNan; },
      [](Model& m) { m.parts[0].node = kHand; },
      [](Model& m) { m.meshes[0].primitives[0].weights[0] = 0; },
  };
  for (const auto& damage : damages) {
    Model damaged = model;
    damage(damaged);
    EXPECT_THAT(RestoreModel(damaged), FailsWith("INVALID_MODEL", ""));
  }
}

// The arm, with its forearm turned about the elbow.
Pose ArmPose(const glm::vec3& axis, float degrees) {
  Pose pose{std::vector(4, glm::mat4(1)), {0}};
  pose.matrices[kElbow] =
      NodeTransform{{0, 1, 0}, glm::angleAxis(glm::radians(degrees), axis)}.ToMatrix();
  return pose;
}

TEST(DeformTest, ASkinnedMeshIgnoresItsOwnNode) {
  Pose pose = ArmPose({0, 0, 1}, 90);
  pose.matrices[kArmSkin] = NodeTransform{.position = {50, 0, 0}}.ToMatrix();
  const Box box = ExactBounds(*ArmModel(), pose, Transform{.position = {1e7, 0, 0}}.ToMatrix());
  EXPECT_THAT(box.min, IsNear(glm::dvec3(1e7 - 1, 0, -0.1), 1e-6));
  EXPECT_THAT(box.max, IsNear(glm::dvec3(1e7 + 0.1, 1.1, 0.1), 1e-6));
}

TEST(DeformTest, MorphsARigidMeshAndSkipsUnusedVertices) {
  Asset asset = ArmAsset();
  asset.nodes[kArmSkin].skin = kNone;
  TubeOf(asset).indices = {0, 8, 10};
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  Pose pose = ArmPose({0, 0, 1}, 90);
  pose.matrices[kArmSkin] = NodeTransform{.position = {50, 0, 0}}.ToMatrix();
  pose.morph_weights = {0.5};
  EXPECT_THAT(ExactBounds(*model, pose).max, IsNear(glm::dvec3(50.15, 1, 0.15), 1e-5));
}

TEST(DeformTest, TriangleBoundsCountPointsOnlyIfThereIsNothingElse) {
  Model model = *ArmModel();
  const Pose pose = ArmPose({0, 0, 1}, 0);
  std::vector<Primitive>& primitives = model.meshes[0].primitives;
  primitives.push_back({.topology = Topology::kPoints,
                        .positions = {{0, 9, 0}},
                        .morph_targets = {MorphTarget()},
                        .indices = {0}});
  EXPECT_EQ(ExactBounds(model, pose).max.y, 9);
  EXPECT_EQ(TriangleBounds(model, pose).max.y, 2);
  primitives.erase(primitives.begin());
  EXPECT_EQ(TriangleBounds(model, pose).max.y, 9);
}

TEST(DeformTest, DualQuaternionsKeepATwistedJointsWidth) {
  Model model = *ArmModel();
  const auto elbow_corner = [&] {
    return DeformedPositions(model, model.parts[0], model.meshes[0].primitives[0],
                             ArmPose({0, 1, 0}, 90))[8];
  };
  EXPECT_THAT(elbow_corner(), IsNear(glm::dvec3(0.1, 1, 0), 1e-6));
  model.skinning = Skinning::kDualQuaternion;
  EXPECT_THAT(elbow_corner(), IsNear(glm::dvec3(0.1 * std::sqrt(2), 1, 0), 1e-6));
}

}  // namespace
}  // namespace orrery
