#include "sim/anim/posing.h"

#include <absl/cleanup/cleanup.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

#include "sim/anim/blend_plan.h"
#include "sim/base/workers.h"
#include "sim/model/baked.h"
#include "sim/model/compile/compile.h"
#include "sim/model/deform.h"
#include "tests/allocations/allocations.h"
#include "tests/fixtures/arm.h"
#include "tests/plain_pose/plain_pose.h"
#include "tests/random_rigs/random_rigs.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;
using Interpolation = Track::Interpolation;

Controller Playing(const Rig& rig, const AnimationPatch& patch) {
  Controller controller;
  EXPECT_OK(Edit(controller, rig, patch, 0));
  return controller;
}

Pose PoseInClip(const Rig& rig, int clip, double time) {
  return PoseOf(rig, Playing(rig, {.clip = rig.clips[clip].name, .loop = LoopMode::kOnce}), time);
}

// The arm, with one clip of one track.
std::shared_ptr<const Model> ArmWith(const Track& track) {
  Asset asset = ArmAsset();
  asset.clips = {{"clip", {track}}};
  return CompileModel(asset).value();
}

glm::vec3 HandAt(const Model& model, double time) {
  return PoseInClip(model.rig, 0, time).matrices[kHand][3];
}

TEST(PosingTest, MatchesThePlainTwinOnEveryTarget) {
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (int seed = 0; seed < 30; ++seed) {
    Random random(TestSeed(seed));
    const auto model = RandomModel(random, 2 + seed);
    const Rig& rig = model->rig;
    Controller controller;
    for (int edit = 0; edit < 30; ++edit) {
      ASSERT_OK(Edit(controller, rig, RandomEdit(random, rig), 0.2 * edit));
      ASSERT_OK(Validate(controller, rig));
      const double time = 0.2 * edit + random.Between(0, 1);
      const Pose expected = PlainPose(rig, controller, time);
      for (const int64_t target : targets) {
        SCOPED_TRACE(absl::StrFormat("%s, seed %d, edit %d", hwy::TargetName(target), seed, edit));
        hwy::SetSupportedTargetsForTest(target);
        Pose pose = PoseOf(rig, controller, time);
        ASSERT_LT(MatrixError(pose.matrices, expected.matrices), 1e-3);
        ASSERT_THAT(pose.morph_weights, Pointwise(FloatNear(1e-3F), expected.morph_weights));

        const auto node = static_cast<int>(random.Below(rig.skeleton.size()));
        const std::vector<glm::mat4> whole = pose.matrices;
        pose.matrices[node] = PoseNode(rig, controller, time, node);
        ASSERT_LT(MatrixError(pose.matrices, whole), 1e-5);
      }
    }
  }
}

TEST(PosingTest, SoleClipsMatchThePlainTwinOnEveryTarget) {
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  std::array<int, 3> times_taken{};  // By the number of sole clips.
  for (int seed = 0; seed < 20; ++seed) {
    Random random(TestSeed(seed));
    const auto model = RandomModel(random, 2 + seed);
    const Rig& rig = model->rig;
    Controller controller = Playing(rig, {.clip = "0"});
    ASSERT_OK(Edit(controller, rig, AnimationPatch{.clip = "1", .fade_seconds = 1}, 0));
    for (const double time : {random.Between(0, 1), random.Between(1, 2)}) {
      ++times_taken.at(BlendPlan(rig, controller, time).SoleClips().size());
      const Pose expected = PlainPose(rig, controller, time);
      for (const int64_t target : targets) {
        SCOPED_TRACE(absl::StrFormat("%s, seed %d", hwy::TargetName(target), seed));
        hwy::SetSupportedTargetsForTest(target);
        ASSERT_LT(MatrixError(PoseOf(rig, controller, time).matrices, expected.matrices), 1e-3);
      }
    }
  }
  EXPECT_GT(times_taken[1], 5);
  EXPECT_GT(times_taken[2], 5);
}

TEST(PosingTest, ALargeSkeletonWithFixedPartsMatchesThePlainTwinOnEveryTarget) {
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  Random random(TestSeed(3));
  Asset asset = RandomAsset(random, 2 * kNodesPerPass + 43);
  for (Asset::Clip& clip : asset.clips) {
    std::erase_if(clip.tracks, [&](const Track& track) { return track.node % 12 != 7; });
  }
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  const Rig& rig = model->rig;
  const std::vector<PosingPass>& passes = rig.baked->passes;
  ASSERT_EQ(passes.size(), 3);

  Controller controller;
  const auto expect_match = [&](double time) {
    const Pose expected = PlainPose(rig, controller, time);
    for (const int64_t target : targets) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_LT(MatrixError(PoseOf(rig, controller, time).matrices, expected.matrices), 1e-3)
          << hwy::TargetName(target) << " at " << time;
    }
  };
  expect_match(0);
  ASSERT_OK(Edit(controller, rig, AnimationPatch{.clip = "0"}, 0));
  expect_match(0.4);
  ASSERT_OK(Edit(controller, rig, AnimationPatch{.clip = "1", .fade_seconds = 1}, 0.5));
  expect_match(0.8);
  for (const PosingPass& pass : passes) {
    if (pass.fixed.empty()) continue;
    controller.nodes.Edit().push_back(
        {.node = pass.fixed.front().node, .position = Tween<glm::vec3>{.to = {1, 2, 3}}});
  }
  ASSERT_FALSE(controller.nodes->empty());
  expect_match(0.9);
}

TEST(PosingTest, AGridFindsTheLastFrameThatHasBegun) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(TestSeed(seed));
    const double unit = std::pow(10.0, random.Between(-42, 30));
    std::vector<float> times;
    for (double time = random.Between(-3, 3); std::ssize(times) < 2 + seed;) {
      times.push_back(static_cast<float>(time * unit));
      if (random.Chance(0.8)) time += random.Between(0, random.Chance(0.95) ? 1 : 100);
    }
    const TimeGrid grid(times);
    for (const float frame_time : times) {
      for (const float time : {frame_time, std::nextafter(frame_time, -1e38F), 2 * frame_time}) {
        const auto later = std::upper_bound(times.begin() + 1, times.end() - 1, time);
        ASSERT_EQ(grid.Locate(time).frame, later - times.begin() - 1) << seed << ", " << time;
      }
    }
  }
}

TEST(PosingTest, ABatchMixesModelsAndAllocatesNothingAtAnyThreadCount) {
  Random random(TestSeed(1));
  const std::array models = {ArmModel(), RandomModel(random, 20)};
  constexpr size_t kCount = 500;
  std::vector<Controller> controllers(kCount);
  std::vector<Pose> poses(kCount);
  std::vector<PoseJob> jobs;
  for (size_t i = 0; i < kCount; ++i) {
    const Rig& rig = models[random.Below(2)]->rig;
    controllers[i] = Playing(rig, {.clip = std::to_string(i % 4),
                                   .time = random.Between(0, 1),
                                   .paused = random.Chance(0.5)});
    poses[i] = PoseOf(rig, Controller(), 0);
    jobs.push_back({&rig, &controllers[i], 0.3, poses[i].matrices, poses[i].morph_weights});
  }
  Workers workers(3);
  PoseBatch(jobs, workers);
  for (size_t i = 0; i < kCount; ++i) {
    const Pose alone = PoseOf(*jobs[i].rig, controllers[i], 0.3);
    ASSERT_TRUE(poses[i].matrices == alone.matrices);
    ASSERT_EQ(poses[i].morph_weights, alone.morph_weights);
  }
  const size_t before = AllocationCount();
  PoseBatch(jobs, workers);
  EXPECT_EQ(AllocationCount(), before);
}

TEST(PosingTest, StepKeysChangeExactlyOnTheKey) {
  const auto model = ArmWith({.interpolation = Interpolation::kStep,
                              .times = {0, 0.1F, 1},
                              .values = {0, 0, 0, 1, 0, 0, 2, 0, 0}});
  EXPECT_EQ(HandAt(*model, 0.099999).x, 0);
  EXPECT_EQ(HandAt(*model, 0.1).x, 1);
  EXPECT_EQ(HandAt(*model, 0.999999).x, 1);
  EXPECT_EQ(HandAt(*model, 1).x, 2);
}

TEST(PosingTest, CubicKeysFollowTheirTangents) {
  const auto model = ArmWith({.interpolation = Interpolation::kCubic,
                              .times = {0, 2},
                              .values = {0, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0}});
  for (const double time : {0.37, 1.0, 1.9}) {
    EXPECT_NEAR(HandAt(*model, time).x, time - time * time / 2, 1e-4);
  }
}

TEST(PosingTest, TheFirstKeyHoldsUntilItsTime) {
  const auto model = ArmWith({.times = {1, 2}, .values = {3, 0, 0, 5, 0, 0}});
  EXPECT_EQ(model->rig.clips[0].duration, 2);
  EXPECT_EQ(HandAt(*model, 0).x, 3);
  EXPECT_EQ(HandAt(*model, 1.5).x, 4);
}

TEST(PosingTest, AClipOfNoLengthIsAPoseInEveryLoopMode) {
  const auto model = ArmWith(TurnTrack(kElbow, {0, 0, 1}, {90}));
  for (const LoopMode loop : {LoopMode::kRepeat, LoopMode::kOnce, LoopMode::kPingPong}) {
    const Controller controller = Playing(model->rig, {.clip = "clip", .loop = loop});
    EXPECT_THAT(PoseNode(model->rig, controller, 7.3, kHand)[3], IsNear(glm::vec3(-1, 1, 0), 1e-6));
    EXPECT_TRUE(IsStill(controller, model->rig, 0));
  }
}

TEST(PosingTest, KeysThatFlipSignTurnTheShortWayAtASteadyRate) {
  Track track = TurnTrack(kElbow, {0, 0, 1}, {0, 170});
  for (int i = 4; i < 8; ++i) track.values[i] = -track.values[i];
  const double angle = glm::radians(170 * 0.23);
  EXPECT_THAT(HandAt(*ArmWith(track), 0.23),
              IsNear(glm::vec3(-std::sin(angle), 1 + std::cos(angle), 0), 1e-4));

  const Track cubic{
      kElbow,
      Track::Property::kRotation,
      Interpolation::kCubic,
      {0, 1},
      {0, 0, 0, 0, 0, 0, 0.1F, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.1F, -1, 0, 0, 0, 0}};
  EXPECT_THAT(HandAt(*ArmWith(cubic), 0.5), IsNear(glm::vec3(0, 2, 0), 1e-4));
}

TEST(PosingTest, UnevenScaleShearsAndNegativeScaleMirrors) {
  Asset asset = ArmAsset();
  asset.nodes[kShoulder].rest.scale = {-2, 1, 1};
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  const glm::mat4 hand = PoseInClip(model->rig, 0, 0.5).matrices[kHand];
  EXPECT_THAT(hand[0], IsNear(glm::vec3(-2, 1, 0) * std::sqrt(0.5F), 1e-5));
  EXPECT_THAT(hand[1], IsNear(glm::vec3(2, 1, 0) * std::sqrt(0.5F), 1e-5));
  EXPECT_NEAR(glm::determinant(hand), -2, 1e-5);
}

TEST(PosingTest, SkinsWithMoreThanAThousandJoints) {
  constexpr int kJoints = 1500;
  Asset asset{.clips = {{"lean", {TurnTrack(0, {0, 0, 1}, {0, 90})}}}, .skins = {Skin()}};
  for (int joint = 0; joint < kJoints; ++joint) {
    asset.nodes.push_back({.parent = joint - 1, .rest = {.position = {0, joint > 0, 0}}});
    asset.skins[0].joints.push_back(joint);
  }
  asset.nodes.push_back({.mesh = 0, .skin = 0});
  asset.meshes = {{.primitives = {{.topology = Topology::kPoints,
                                   .positions = {{0, 1, 0}},
                                   .influences = 1,
                                   .joints = {kJoints - 1},
                                   .weights = {1},
                                   .indices = {0}}}}};
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  EXPECT_THAT(ExactBounds(*model, PoseInClip(model->rig, 0, 1)).min,
              IsNear(glm::vec3(-kJoints, 0, 0), 0.1));
}

TEST(PosingTest, TracksWithNoKeysInCommonKeepGridsOfTheirOwn) {
  Random random(TestSeed(2));
  Asset asset{.nodes = std::vector<Asset::Node>(200), .clips = {{"noise"}}};
  for (int node = 0; node < 200; ++node) {
    Track& track = asset.clips[0].tracks.emplace_back(Track{.node = node});
    for (int key = 0; key < 20; ++key) {
      track.times.push_back(static_cast<float>(key + random.Between(0, 0.9)));
      track.values.insert(track.values.end(), 3, static_cast<float>(random.Between(1, 2)));
    }
  }
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  EXPECT_LE(model->rig.clips[0].baked->rows.size(), 200 * 20 * 3);
  const Controller controller = Playing(model->rig, {.clip = "noise"});
  EXPECT_LT(MatrixError(PoseOf(model->rig, controller, 7.7).matrices,
                        PlainPose(model->rig, controller, 7.7).matrices),
            1e-5);
}

// How far the deformed vertices stick out of `sphere`.
double Overhang(const Model& model, const Pose& pose, const Sphere& sphere) {
  double farthest = 0;
  for (const Part& part : model.parts) {
    for (const glm::dvec3 position :
         DeformedPositions(model, part, model.meshes[part.mesh].primitives[0], pose)) {
      farthest = std::max(farthest, glm::distance(position, sphere.center));
    }
  }
  return farthest - sphere.radius;
}

// Returns the box around the poses that it tried.
Box ExpectBoundsHold(const Model& model) {
  const Rig& rig = model.rig;
  Box seen = ExactBounds(model, PoseOf(rig, Controller(), 0));
  for (int clip = 0; clip < std::ssize(rig.clips); ++clip) {
    for (int step = 0; step <= 97; ++step) {
      const Pose pose = PoseInClip(rig, clip, rig.clips[clip].duration * step / 97);
      seen.Include(ExactBounds(model, pose));
      EXPECT_LE(Overhang(model, pose, rig.sphere), 0);
    }
  }
  Box both = rig.box;
  both.Include(seen);
  EXPECT_EQ(both, rig.box);
  return seen;
}

TEST(BoundsTest, HoldThroughEveryClip) {
  for (int seed = 0; seed < 12; ++seed) {
    Random random(TestSeed(seed));
    ExpectBoundsHold(*RandomModel(random, 2 + seed));
  }
  Asset dual = ArmAsset();
  dual.skinning = Skinning::kDualQuaternion;
  ExpectBoundsHold(*CompileModel(dual).value());
}

TEST(BoundsTest, FitClosely) {
  const Box seen = ExpectBoundsHold(*ArmModel());
  EXPECT_THAT(ArmModel()->rig.box.min, IsNear(seen.min, 0.12));
  EXPECT_THAT(ArmModel()->rig.box.max, IsNear(seen.max, 0.12));

  Asset still = ArmAsset();
  still.clips.clear();
  const Rig rig = CompileModel(still).value()->rig;
  EXPECT_THAT(rig.sphere.center, IsNear(glm::vec3(0, 1, 0), 1e-6));
  EXPECT_NEAR(rig.sphere.radius, std::sqrt(1.02), 1e-6);
  EXPECT_THAT(rig.part_boxes[kElbow].max, IsNear(glm::vec3(0.1, 1, 0.1), 1e-6));
  EXPECT_TRUE(rig.part_boxes[kHand].empty());
}

TEST(BoundsTest, HoldForAClipTooLongToSweep) {
  Asset asset = ArmAsset();
  std::vector<float> degrees(10'000);
  for (size_t key = 0; key < degrees.size(); ++key) degrees[key] = static_cast<float>(key);
  asset.clips = {{"whirl", {TurnTrack(kShoulder, {0, 0, 1}, degrees, 0.01F)}}};
  asset.nodes.resize(3000);
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  ExpectBoundsHold(*model);
  EXPECT_LT(model->rig.box.max.x, 2.1);
}

TEST(BoundsTest, GrowForOverridesAndAdditiveLayers) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(TestSeed(seed));
    const auto model = RandomModel(random, 2 + seed % 6);
    const Rig& rig = model->rig;
    Controller controller = Playing(rig, {.clip = "0"});
    EXPECT_EQ(BoundsOf(rig, controller), rig.sphere);
    if (seed % 2 == 0) {
      ASSERT_OK(
          Edit(controller, rig, AnimationPatch{.clip = "1", .layer = 1, .additive = true}, 0));
    }
    for (int step = 0; step < 60; ++step) {
      const ControllerEdit edit = RandomEdit(random, rig);
      if (!std::holds_alternative<AnimationPatch>(edit)) {
        ASSERT_OK(Edit(controller, rig, edit, 0.2 * step));
      }
      const Pose pose = PoseOf(rig, controller, 0.2 * step + random.Between(0, 3));
      ASSERT_LE(Overhang(*model, pose, BoundsOf(rig, controller)), 0) << seed << ", " << step;
    }
  }
}

}  // namespace
}  // namespace orrery
