// Blend spaces, locomotions and clips that play in place, on one controller.

#include "sim/anim/basic_controller.h"
#include "sim/anim/edit.h"
#include "sim/anim/events.h"
#include "sim/anim/gait.h"
#include "sim/anim/posing.h"
#include "sim/model/compile/compile.h"
#include "tests/plain_pose/plain_pose.h"
#include "tests/random_rigs/random_rigs.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

// Each clip raises the node "dial" steadily from 0 to 1, so its height is the share of the clip
// that has played. The node "tag" stands at the clip's number, so it tells the mix. "stride" also
// takes "root" 4 m along +Z. Their motions are stated, so that nothing here depends on how they are
// measured.
Rig DialRig() {
  Asset asset{.nodes = {{.name = "root"}, {.name = "dial", .parent = 0}, {.name = "tag"}}};
  for (const auto& [name, seconds] :
       {std::pair("idle", 5.0F), {"walk", 1.0F}, {"run", 0.5F}, {"stride", 2.0F}}) {
    const auto number = static_cast<float>(asset.clips.size());
    asset.clips.push_back(
        {.name = name,
         .tracks = {{.node = 1, .times = {0, seconds}, .values = {0, 0, 0, 0, 1, 0}},
                    {.node = 2, .times = {0}, .values = {number, 0, 0}}},
         .markers = {{"step", seconds / 2}}});
  }
  asset.clips[3].tracks.push_back({.node = 0, .times = {0, 2}, .values = {0, 0, 0, 0, 0, 4}});
  Rig rig = CompileModel(asset).value()->rig;
  rig.clips[0].motion = {};
  rig.clips[1].motion = {.velocity = {0, 0, 1}, .strides = 1};
  rig.clips[2].motion = {.velocity = {0, 0, 4}, .strides = 1};
  rig.clips[3].motion = {.root = 0,
                         .displacement = {0, 0, 4},
                         .velocity = {0, 0, 2},
                         .strides = 2,
                         .stance_phase = 0.125};
  return rig;
}

class BlendTest : public testing::Test {
 protected:
  void Animate(double now, const AnimationPatch& patch) {
    EXPECT_OK(Edit(controller_, rig_, patch, now));
    EXPECT_OK(Validate(controller_, rig_));
  }
  void Go(double now, double speed) {
    FollowSpeed(controller_, rig_, speed, now);
    EXPECT_OK(Validate(controller_, rig_));
  }

  glm::vec3 At(int node, double time) const { return PoseNode(rig_, controller_, time, node)[3]; }
  double Dial(double time) const { return At(1, time).y; }
  double Tag(double time) const { return At(2, time).x; }

  std::vector<std::string> Markers(double from, double to) const {
    std::vector<std::string> lines;
    CollectEvents(rig_, controller_, {from, to}, [&](const AnimationEvent& event) {
      lines.push_back(absl::StrFormat("%s %.4g", std::string(event.clip), event.time));
    });
    return lines;
  }

  const Rig rig_ = DialRig();
  const BlendSpace walk_to_run_{{{"run", 10}, {"walk", 0}}};
  const Locomotion gaits_{.clips = {"run", "idle", "walk"}};
  Controller controller_;
};

TEST_F(BlendTest, MixesTheTwoNearestClipsInStep) {
  Animate(0, {.blend_space = walk_to_run_, .parameter = 5});
  EXPECT_NEAR(Tag(0.3), 1.5, 1e-6);
  EXPECT_NEAR(Dial(0.3), 0.4, 1e-6) << "a cycle lasts the mean of 1 and 0.5 s";
  Animate(0.3, {.parameter = 99});
  EXPECT_NEAR(Tag(0.3), 2, 1e-6);
  EXPECT_NEAR(Dial(0.4), 0.6, 1e-6);
}

TEST_F(BlendTest, GaitsMeetAtTheirStancePhases) {
  Animate(0, {.blend_space = BlendSpace{{{"walk", 0}, {"stride", 1}}}, .parameter = 1});
  EXPECT_NEAR(Dial(0), 0.125, 1e-6);
  EXPECT_NEAR(Dial(1), 0.625, 1e-6) << "the clip holds two cycles";
}

TEST_F(BlendTest, TheParameterGlidesAndTheRateWithIt) {
  Animate(0, {.blend_space = walk_to_run_});
  Animate(0.25, {.fade_seconds = 2, .parameter = 10});
  EXPECT_NEAR(Tag(1.25), 1.5, 1e-6);
  EXPECT_NEAR(Dial(0.75), 0.25 + 0.5 + 0.0625, 1e-6);
  EXPECT_NEAR(Dial(2.35), 0.45, 1e-6);

  const Controller before = controller_;
  Animate(1, {.speed = 1, .blend_space = walk_to_run_});
  for (const double time : {1.0, 1.7, 3.1}) {
    EXPECT_NEAR(Dial(time), PoseNode(rig_, before, time, 1)[3].y, 1e-6);
  }
}

TEST_F(BlendTest, PausesAndReversesAsAClipDoes) {
  Animate(0, {.blend_space = walk_to_run_});
  Animate(0.25, {.paused = true});
  EXPECT_NEAR(Dial(9), 0.25, 1e-6);
  EXPECT_TRUE(IsStill(controller_, rig_, 0.25));
  Animate(9, {.speed = -1, .paused = false});
  EXPECT_NEAR(Dial(9.5), 0.75, 1e-6);
  EXPECT_FALSE(IsStill(controller_, rig_, 99));
  Animate(10, {.clip = "", .speed = 1});
  EXPECT_EQ(controller_, Controller());
}

TEST_F(BlendTest, FadesOutAndInWithoutAJump) {
  Animate(0, {.blend_space = walk_to_run_, .parameter = 3});
  const std::vector<AnimationPatch> patches = {{.fade_seconds = 1, .parameter = 8},
                                               {.clip = "idle", .one_shot = true},
                                               {.fade_seconds = 1, .locomotion = gaits_},
                                               {.clip = "walk", .fade_seconds = 1}};
  double now = 0;
  for (const AnimationPatch& patch : patches) {
    const Pose before = PoseOf(rig_, controller_, now += 0.31);
    Animate(now, patch);
    if (patch.locomotion) continue;  // It evicts the fifth clip.
    EXPECT_LT(MatrixError(PoseOf(rig_, controller_, now).matrices, before.matrices), 1e-5) << now;
  }
  EXPECT_NEAR(Tag(now + 1), 1, 1e-6);
}

TEST_F(BlendTest, AOneShotGoesBackToTheBlend) {
  Animate(0, {.blend_space = walk_to_run_, .parameter = 5});
  Animate(1, {.clip = "stride", .one_shot = true});
  EXPECT_NEAR(Tag(2), 3, 1e-6);
  EXPECT_NEAR(Tag(3.3), 1.5, 1e-6);
  EXPECT_NEAR(Dial(3.3), 0.4, 1e-5);
}

TEST_F(BlendTest, OnlyTheLeadingClipRaisesMarkersWhenItsFramesShow) {
  Animate(0, {.blend_space = walk_to_run_, .parameter = 4});
  EXPECT_THAT(Markers(0, 1.5), testing::ElementsAre("walk 0.4", "walk 1.2"));
  for (const double goal : {10.0, 0.0}) {
    const double start = goal == 10 ? 1.5 : 9;
    Animate(start, {.fade_seconds = 3, .parameter = goal});
    int count = 0;
    for (int step = 0; step < 40; ++step) {
      const double from = start + 0.125 * step;
      CollectEvents(rig_, controller_, {from, from + 0.125}, [&](const AnimationEvent& event) {
        EXPECT_EQ(event.clip, goal == 10 ? "run" : "walk");
        EXPECT_NEAR(Dial(event.time), 0.5, 1e-5);
        ++count;
      });
    }
    const Blend& blend = *controller_.layers[0].blend;
    EXPECT_EQ(count,
              std::floor(blend.PhaseAt(start + 5) + 0.5) - std::floor(blend.PhaseAt(start) + 0.5));
  }
}

TEST_F(BlendTest, ALocomotionCoversAStrideInACycle) {
  Animate(0, {.locomotion = gaits_});
  EXPECT_NEAR(Dial(1), 0.2, 1e-6) << "the idle plays at its own rate";
  Go(1, 0.5);
  EXPECT_NEAR(Tag(1.1), 0.5, 1e-6);
  EXPECT_NEAR(Tag(1.5), 1, 1e-6);
  EXPECT_NEAR(Dial(1.5), 0.25, 1e-6);
  EXPECT_FALSE(NeedsNewSpeed(controller_, 0.51));
  EXPECT_TRUE(NeedsNewSpeed(controller_, 0.55));

  Go(1.5, 3);
  EXPECT_NEAR(Tag(1.6), 1.5, 1e-6);
  EXPECT_NEAR(Dial(1.8), 0.25 + 0.3 * 3 / 2, 1e-5) << "the run's stride is 2 m";
  Go(1.8, -2);
  EXPECT_NEAR(Tag(2), 2, 1e-6) << "midway between two gaits it keeps the one that it has";
  EXPECT_NEAR(Dial(2), 0.7 - 0.2 * 2 / 2, 1e-5);
  Go(2, 0);
  EXPECT_NEAR(Tag(2.2), 0, 1e-6);
  EXPECT_THAT(Markers(2, 4), testing::ElementsAre("idle 2.5"));
}

TEST_F(BlendTest, ChangesOfSpeedNeitherLoseNorRepeatAStep) {
  Random random(TestSeed(1));
  Animate(0, {.locomotion = gaits_});
  size_t steps = 0;
  for (int tick = 0; tick < 600; ++tick) {
    Go(tick / 30.0, random.Between(0.5, 5));
    steps += Markers(tick / 30.0, (tick + 1) / 30.0).size();
  }
  EXPECT_EQ(steps, std::floor(controller_.layers[0].blend->PhaseAt(20) + 0.5));
}

TEST_F(BlendTest, RefusesWhatItCannotPlay) {
  const std::vector<std::pair<AnimationPatch, const char*>> cases = {
      {{.blend_space = BlendSpace()}, "from 1 to 16"},
      {{.blend_space = BlendSpace{{{"walk", 1}, {"run", 1}}}}, "both at the position 1"},
      {{.clip = "walk", .locomotion = gaits_}, "only one of"},
      {{.parameter = 1}, "needs a blendSpace"},
      {{.locomotion = gaits_, .parameter = 1}, "sets its own"},
      {{.loop = LoopMode::kOnce, .blend_space = walk_to_run_}, "always repeats"},
      {{.locomotion = Locomotion{{"idle", "walk"}, {0}}}, "one for each"},
      {{.locomotion = Locomotion{{"idle", "idle"}}}, "give speeds"},
      {{.root_motion = RootMotion{7}}, "rootMotion"}};
  for (const auto& [patch, message] : cases) {
    EXPECT_THAT(Edit(controller_, rig_, patch, 0), FailsWith("INVALID_ANIMATION", message));
    EXPECT_EQ(controller_, Controller());
  }
}

TEST_F(BlendTest, AReplacedModelKeepsTheClipsThatItHas) {
  Animate(0, {.locomotion = gaits_});
  Go(0, 4);
  EXPECT_EQ(Rebound(controller_, rig_, rig_), controller_);
  Rig without_run = rig_;
  without_run.clips[2].name = "jog";
  const Controller rebound = Rebound(controller_, rig_, without_run);
  ASSERT_OK(Validate(rebound, without_run));
  EXPECT_EQ(rebound.layers[0].blend->points.size(), 2);
  EXPECT_EQ(rebound.layers[0].blend->rate, 4);
}

TEST_F(BlendTest, AClipInPlaceLeavesItsTravelOut) {
  Animate(0, {.clip = "stride"});
  EXPECT_NEAR(At(1, 1.5).z, 3, 1e-6);
  Animate(0, {.root_motion = RootMotion::kInPlace});
  EXPECT_THAT(At(1, 1.5), IsNear(glm::vec3(0, 0.75, 0), 1e-6));
  Animate(1, {.clip = "walk", .fade_seconds = 1});
  EXPECT_NEAR(At(1, 1.5).z, 0, 1e-6);

  ASSERT_OK(Edit(controller_, rig_,
                 NodePatch{.node = "root", .position = glm::dvec3(0, 0, 1), .over_seconds = 1},
                 1.25));
  EXPECT_NEAR(At(0, 1.25).z, 0, 1e-6);
  EXPECT_NEAR(At(0, 1.75).z, 0.5, 1e-6);
}

TEST_F(BlendTest, TheNearestBasicControllerPlaysTheLeadingClipInPhase) {
  Animate(0, {.locomotion = Locomotion{{"idle", "walk", "stride"}}});
  for (const auto& [now, speed] : {std::pair(1.0, 0.8), {2.0, 2.5}, {3.0, 0.0}}) {
    Go(now, speed);
    const Controller basic = NearestBasic(controller_, rig_);
    ASSERT_OK(Validate(basic, rig_));
    EXPECT_TRUE(IsBasic(basic));
    EXPECT_FALSE(IsBasic(controller_));
    EXPECT_LT(MatrixError(PoseOf(rig_, basic, now + 0.7).matrices,
                          PoseOf(rig_, controller_, now + 0.7).matrices),
              1e-5);
    EXPECT_NEAR(PoseNode(rig_, basic, now, 2)[3].x, Tag(now), 1e-6) << "it fades too";
  }
}

TEST(TravelTest, MatchesThePlainTwinAndStaysInBounds) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(TestSeed(seed));
    Rig rig = RandomModel(random, 3 + seed)->rig;
    for (Clip& clip : rig.clips) {
      const auto track =
          std::ranges::find(clip.tracks, Track::Property::kPosition, &Track::property);
      if (track == clip.tracks.end() || clip.duration == 0) continue;
      clip.motion = {.root = track->node, .displacement = {random.Between(-2, 2), 0, 1}};
    }
    Controller controller;
    for (int edit = 0; edit < 30; ++edit) {
      SCOPED_TRACE(absl::StrFormat("seed %d, edit %d", seed, edit));
      ASSERT_OK(Edit(controller, rig, RandomEdit(random, rig), 0.2 * edit));
      FollowSpeed(controller, rig, random.Between(-4, 4), 0.2 * edit);
      ASSERT_OK(Validate(controller, rig));
      ASSERT_OK(Validate(NearestBasic(controller, rig), rig));
      const double time = 0.2 * edit + random.Between(0, 1);
      const Pose pose = PoseOf(rig, controller, time);
      ASSERT_LT(MatrixError(pose.matrices, PlainPose(rig, controller, time).matrices), 1e-3);
      for (int node = 0; node < rig.skeleton.size(); ++node) {
        ASSERT_THAT(PoseNode(rig, controller, time, node)[3],
                    IsNear(glm::vec3(pose.matrices[node][3]), 1e-3));
        ASSERT_LE(glm::length(glm::vec3(pose.matrices[node][3])),
                  ReachOfNode(rig, controller, node));
      }
    }
  }
}

}  // namespace
}  // namespace orrery
