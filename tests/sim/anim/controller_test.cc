#include <limits>

#include "sim/anim/edit.h"
#include "sim/anim/events.h"
#include "sim/anim/posing.h"
#include "sim/model/compile/compile.h"
#include "tests/allocations/allocations.h"
#include "tests/fixtures/arm.h"
#include "tests/plain_pose/plain_pose.h"
#include "tests/random_rigs/random_rigs.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Names = std::vector<std::string>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr glm::dvec3 kZ(0, 0, 1);

// The arm, whose "lift" has a marker at each end and one between.
Rig MarkedArm() {
  Asset asset = ArmAsset();
  asset.clips[2].markers = {{"low", 0}, {"mid", 0.25}, {"high", 1}};
  return CompileModel(asset).value()->rig;
}

class ControllerTest : public testing::Test {
 protected:
  void Animate(double now, const AnimationPatch& patch) { Apply(now, patch); }
  void Override(double now, const NodePatch& patch) { Apply(now, patch); }
  void Apply(double now, const ControllerEdit& edit) {
    EXPECT_OK(Edit(controller, rig, edit, now));
    EXPECT_OK(Validate(controller, rig));
  }

  glm::mat4 Node(int node, double time) const { return PoseNode(rig, controller, time, node); }
  // Under "lift" alone, this is the clip time.
  double Height(double time) const { return Node(kShoulder, time)[3].y; }
  double ElbowDegrees(double time) const {
    const glm::mat4 local = glm::inverse(Node(kShoulder, time)) * Node(kElbow, time);
    return glm::degrees(std::atan2(local[0].y, local[0].x));
  }
  double Bulge(double time) const { return PoseOf(rig, controller, time).morph_weights[0]; }

  Names Events(double from, double to) const {
    Names names;
    CollectEvents(rig, controller, {from, to}, [&](const AnimationEvent& event) {
      names.push_back(absl::StrFormat(
          "%s %g", std::string(event.marker.empty() ? "end" : event.marker), event.time));
    });
    return names;
  }

  const Rig rig = MarkedArm();
  Controller controller;
};

TEST_F(ControllerTest, ShowsTheRestPoseUntilAClipStartsFromZero) {
  EXPECT_THAT(Node(kHand, 5)[3], IsNear(glm::vec3(0, 2, 0), 0));
  EXPECT_TRUE(IsStill(controller, rig, 0));
  Animate(10.5, {.clip = "lift"});
  EXPECT_EQ(Height(10.5), 0);
  EXPECT_EQ(Height(1e6 + 0.75), 0.25);
  EXPECT_FALSE(IsStill(controller, rig, 99));

  const Controller before = controller;
  Animate(11, {.clip = "lift", .speed = 1});
  EXPECT_EQ(controller, before) << "naming the present clip changes nothing";
  Animate(12, {.clip = ""});
  EXPECT_EQ(controller, Controller());
}

TEST_F(ControllerTest, LoopModesForwardAndInReverse) {
  Animate(0, {.clip = "lift", .loop = LoopMode::kPingPong});
  EXPECT_EQ(Height(1.25), 0.75);
  EXPECT_EQ(Height(2.25), 0.25);
  Animate(1.25, {.loop = LoopMode::kOnce});
  EXPECT_EQ(Height(1.25), 0.75);
  EXPECT_EQ(Height(9), 1);
  EXPECT_FALSE(IsStill(controller, rig, 1.4));
  EXPECT_TRUE(IsStill(controller, rig, 1.5));
  Animate(9, {.speed = -0.5});
  EXPECT_EQ(Height(10), 0.5);
  EXPECT_EQ(Height(20), 0);
  Animate(20, {.loop = LoopMode::kRepeat});
  EXPECT_EQ(Height(20.5), 0.75);

  controller = {};
  Animate(0, {.clip = "lift", .speed = -1, .loop = LoopMode::kOnce});
  EXPECT_EQ(Height(0.25), 0.75);
}

TEST_F(ControllerTest, SeeksPausesAndKeepsThePhase) {
  Animate(0, {.clip = "lift"});
  Animate(3.25, {.speed = 2});
  EXPECT_EQ(Height(3.5), 0.75);
  Animate(3.5, {.paused = true});
  EXPECT_EQ(Height(100), 0.75);
  Animate(4, {.advance = -0.5});
  EXPECT_EQ(Height(100), 0.25);
  Animate(4, {.advance = -0.5});
  EXPECT_EQ(Height(100), 0.75);
  for (const double end : {1.0, 1.0000001}) {
    Animate(5, {.time = end});
    EXPECT_EQ(Height(100), 1);
  }
  Animate(6, {.time = 0.125, .paused = false});
  EXPECT_EQ(Height(6.25), 0.625);
  Animate(7, {.start_time = 2.125});
  EXPECT_EQ(Height(7), 0.75);
}

TEST_F(ControllerTest, CrossFadesFromRestAndBetweenClipsWithoutTheHeap) {
  Animate(0, {.clip = "lift", .time = 1, .paused = true, .fade_seconds = 2});
  EXPECT_EQ(Height(0.5), 0.25);
  Animate(10, {.clip = "bend", .time = 1, .fade_seconds = 1});
  EXPECT_EQ(Height(10.5), 0.5);
  EXPECT_NEAR(ElbowDegrees(10.5), 45, 1e-3);
  EXPECT_FALSE(IsStill(controller, rig, 10.9));
  EXPECT_TRUE(IsStill(controller, rig, 11));

  const size_t before = AllocationCount();
  const std::optional<Controller> copy = controller;
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_EQ(copy, controller);
}

TEST_F(ControllerTest, AFifthClipEvictsTheLightest) {
  Animate(0, {.clip = "bend"});
  Animate(0, {.clip = "swing", .fade_seconds = 1});
  Animate(0.1, {.clip = "lift", .fade_seconds = 1});
  Animate(0.5, {.clip = "flex", .fade_seconds = 1});
  Animate(0.9, {.clip = "bend", .fade_seconds = 1});
  Names clips;
  for (const Playback& each : controller.layers[0].clips)
    clips.push_back(rig.clips[each.clip].name);
  EXPECT_THAT(clips, ElementsAre("bend", "lift", "flex", "bend"));
}

TEST(ContinuityTest, NoEditThatTakesTimeMakesThePoseJump) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(TestSeed(seed));
    Rig rig = RandomModel(random, 6)->rig;
    // A clip that has travelled is brought back at once when its layer starts to play in place.
    for (Clip& clip : rig.clips) clip.motion = {};
    Controller controller;
    for (int step = 0; step < 100; ++step) {
      const double now = 0.37 * step;
      ControllerEdit edit = RandomEdit(random, rig);
      bool evicts = false;
      if (auto* patch = std::get_if<AnimationPatch>(&edit)) {
        patch->time = patch->advance = std::nullopt;
        patch->mask.reset();
        patch->additive.reset();
        patch->fade_seconds = random.Between(0.2, 1);
        for (const Layer& layer : controller.layers) {
          evicts |= layer.clips.size() + (layer.blend ? 1 : 0) >= kMaxLayerClips;
        }
      } else if (auto* node = std::get_if<NodePatch>(&edit)) {
        node->over_seconds = 1;
      } else {
        std::get<MorphPatch>(edit).over_seconds = 1;
      }
      const Pose before = PoseOf(rig, controller, now);
      ASSERT_OK(Edit(controller, rig, edit, now));
      if (evicts) continue;
      const Pose after = PoseOf(rig, controller, now);
      ASSERT_LT(MatrixError(after.matrices, before.matrices), 1e-4) << seed << ", " << step;
      ASSERT_THAT(after.morph_weights,
                  testing::Pointwise(testing::FloatNear(1e-4F), before.morph_weights));
    }
  }
}

TEST_F(ControllerTest, AOneShotFadesBackToWhatKeptPlaying) {
  Animate(0, {.clip = "lift", .speed = 0.1});
  Animate(1, {.clip = "swing", .one_shot = true});
  Animate(2, {.clip = "bend", .fade_seconds = 0.5, .one_shot = true});
  EXPECT_EQ(Height(2.75), 0);
  EXPECT_NEAR(ElbowDegrees(2.75), 67.5, 0.01);
  EXPECT_NEAR(Height(3.25), 0.325 / 2, 1e-6);
  EXPECT_NEAR(Height(4), 0.4, 1e-6);
  EXPECT_EQ(ElbowDegrees(4), 0);
  EXPECT_THAT(Events(2, 10.5), ElementsAre("half 2.5", "end 3", "high 10", "low 10"));

  Animate(5, {.paused = true});
  EXPECT_NEAR(Height(9), 0.5, 1e-6);
  EXPECT_EQ(controller.layers[0].clips.size(), 1);
}

TEST_F(ControllerTest, LayersPassThroughMaskAndAdd) {
  Animate(0, {.clip = "lift", .time = 0.5, .paused = true});
  Animate(0, {.clip = "bend", .time = 1, .paused = true, .layer = 2, .weight = 0.5});
  EXPECT_EQ(Height(0), 0.5);
  EXPECT_NEAR(ElbowDegrees(0), 45, 1e-3);
  Animate(0, {.layer = 2, .mask = Names{"hand"}});
  EXPECT_EQ(ElbowDegrees(0), 0);
  Animate(0, {.fade_seconds = 2, .layer = 2, .weight = 1, .mask = Names{"shoulder"}});
  EXPECT_NEAR(ElbowDegrees(0), 45, 1e-3);
  EXPECT_NEAR(ElbowDegrees(2), 90, 1e-3);

  Animate(2, {.clip = "bend", .time = 0.5, .paused = true, .layer = 3, .additive = true});
  Animate(2, {.clip = "lift", .time = 1, .paused = true, .layer = 1, .additive = true});
  EXPECT_NEAR(ElbowDegrees(2), 135, 1e-3);
  EXPECT_EQ(Height(2), 1.5);
}

TEST_F(ControllerTest, OverridesANodeAtOnceOrOverTime) {
  Animate(0, {.clip = "bend", .time = 1, .paused = true});
  Override(0, {.node = "elbow", .axis = kZ, .degrees = 30});
  EXPECT_NEAR(ElbowDegrees(0), 30, 1e-3);
  Override(0, {.node = "elbow", .degrees = 430, .over_seconds = 4});
  Override(0, {.node = "elbow", .position = glm::dvec3(0, 5, 0)});
  EXPECT_NEAR(ElbowDegrees(1), 130, 1e-3);
  EXPECT_EQ(Node(kElbow, 0)[3].y, 5);
  EXPECT_FALSE(IsStill(controller, rig, 3));
  EXPECT_GT(BoundsOf(rig, controller).radius, 3);

  Override(4, {.node = "elbow", .over_seconds = 2, .release = true});
  EXPECT_NEAR(ElbowDegrees(5), 80, 1e-3);
  EXPECT_EQ(Node(kElbow, 5)[3].y, 3);
  Override(6, {.node = "elbow", .release = true});
  EXPECT_THAT(*controller.nodes, IsEmpty());
}

TEST_F(ControllerTest, ARepeatedOverrideAllocatesNothing) {
  const ControllerEdit edit = NodePatch{.node = "elbow", .axis = kZ, .degrees = 5};
  Apply(0, edit);
  const size_t before = AllocationCount();
  const bool ok = Edit(controller, rig, edit, 1).ok() && BoundsOf(rig, controller).radius > 0;
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_TRUE(ok);
}

TEST_F(ControllerTest, OverridesMorphWeights) {
  Animate(0, {.clip = "flex", .time = 0.5, .paused = true});
  EXPECT_EQ(Bulge(0), 0.5);
  Apply(0, MorphPatch{.target = "bulge", .weight = 2.5, .over_seconds = 2});
  EXPECT_EQ(Bulge(1), 1.5);
  Apply(1, MorphPatch{.node = "skin", .target = "0", .over_seconds = 1, .release = true});
  EXPECT_EQ(Bulge(1.5), 1);
  EXPECT_EQ(Bulge(2), 0.5);
}

TEST_F(ControllerTest, RefusesBadEditsAndChangesNothing) {
  Animate(0, {.clip = "bend"});
  Override(0, {.node = "hand", .position = kZ});
  const Controller before = controller;
  const std::vector<std::tuple<ControllerEdit, const char*, const char*>> cases = {
      {AnimationPatch{.clip = "run"}, "CLIP_NOT_FOUND", "swing"},
      {AnimationPatch{.clip = "lift", .mask = Names{"toe"}}, "NODE_NOT_FOUND", "mask"},
      {AnimationPatch{.time = kNan}, "INVALID_NUMBER", "time"},
      {AnimationPatch{.advance = kInfinity}, "INVALID_NUMBER", "advance"},
      {AnimationPatch{.start_time = 1e300}, "INVALID_NUMBER", "startTime"},
      {AnimationPatch{.speed = 1e9}, "INVALID_NUMBER", "speed"},
      {AnimationPatch{.fade_seconds = -1}, "INVALID_NUMBER", "fadeSeconds"},
      {AnimationPatch{.weight = 1.5}, "INVALID_NUMBER", "weight"},
      {AnimationPatch{.layer = kMaxLayers}, "INVALID_NUMBER", "layer"},
      {AnimationPatch{.loop = LoopMode{7}}, "INVALID_ANIMATION", "loop"},
      {AnimationPatch{.one_shot = true}, "INVALID_ANIMATION", "needs a clip"},
      {NodePatch{.node = "toe", .position = kZ}, "NODE_NOT_FOUND", "toe"},
      {NodePatch{.node = "hand"}, "INVALID_OVERRIDE", "release"},
      {NodePatch{.node = "hand", .position = kZ * 2.0, .degrees = 3}, "INVALID_OVERRIDE", "axis"},
      {NodePatch{.node = "hand", .axis = glm::dvec3(0)}, "INVALID_NUMBER", "axis"},
      {NodePatch{.node = "hand", .rotation = glm::dquat(0, 0, 0, 0)}, "INVALID_NUMBER", "rotation"},
      {NodePatch{.node = "hand", .scale = kZ * kNan}, "INVALID_NUMBER", "scale"},
      {MorphPatch{.target = "smile", .weight = 1}, "MORPH_TARGET_NOT_FOUND", "bulge"},
      {MorphPatch{.node = "hand", .target = "bulge"}, "MORPH_TARGET_NOT_FOUND", "none"},
      {MorphPatch{.target = "bulge", .weight = kNan}, "INVALID_NUMBER", "weight"},
  };
  for (const auto& [edit, reason, text] : cases) {
    EXPECT_THAT(Edit(controller, rig, edit, 1), FailsWith(reason, text));
    EXPECT_EQ(controller, before);
  }
}

TEST_F(ControllerTest, RefusesScalesThatWouldOverflowAMatrix) {
  Asset asset = ArmAsset();
  asset.nodes[kShoulder].rest.scale = asset.nodes[kElbow].rest.scale = glm::vec3(1e10F);
  asset.nodes[kArmSkin].mesh = kNone;
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  EXPECT_THAT(Edit(controller, model->rig, NodePatch{.node = "hand", .scale = kZ * 1e6}, 0),
              FailsWith("INVALID_OVERRIDE", "multiply"));
  EXPECT_EQ(controller, Controller());
}

TEST_F(ControllerTest, FollowsAReplacedModelByName) {
  Animate(0, {.clip = "lift"});
  Animate(0, {.clip = "bend", .one_shot = true});
  Animate(0, {.clip = "swing", .layer = 1, .mask = Names{"hand"}});
  Override(0, {.node = "elbow", .axis = kZ, .degrees = 90});
  Override(0, {.node = "hand", .position = kZ});
  Apply(0, MorphPatch{.target = "bulge", .weight = 0.5});
  EXPECT_EQ(Rebound(controller, rig, rig), controller);

  Asset asset = ArmAsset();
  asset.clips.erase(asset.clips.begin());
  asset.nodes[kHand].name = "paw";
  asset.nodes.emplace_back();
  asset.nodes[kShoulder].parent = 4;
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  const Controller rebound = Rebound(controller, rig, model->rig);
  ASSERT_OK(Validate(rebound, model->rig));
  EXPECT_EQ(rebound.layers.size(), 1);
  const Pose pose = PoseOf(model->rig, rebound, 0.25);
  EXPECT_THAT(pose.matrices[*model->rig.FindNode("paw")][3], IsNear(glm::vec3(-1, 1.25, 0), 1e-6));
  EXPECT_THAT(pose.morph_weights, ElementsAre(0.5));
}

TEST_F(ControllerTest, RaisesMarkersInEveryLoopModeAndDirection) {
  const auto events = [&](LoopMode loop, double speed) {
    controller = {};
    Animate(10, {.clip = "lift", .speed = speed, .loop = loop});
    return Events(10, 12);
  };
  EXPECT_THAT(events(LoopMode::kOnce, 1), ElementsAre("low 10", "mid 10.25", "high 11", "end 11"));
  EXPECT_EQ(NextEventTime(rig, controller, 11), kInfinity);
  EXPECT_THAT(events(LoopMode::kOnce, -1), ElementsAre("high 10", "mid 10.75", "low 11", "end 11"));
  EXPECT_THAT(events(LoopMode::kRepeat, 1), ElementsAre("low 10", "mid 10.25", "high 11", "low 11",
                                                        "mid 11.25", "high 12", "low 12"));
  EXPECT_THAT(events(LoopMode::kRepeat, -0.5),
              ElementsAre("low 10", "high 10", "mid 11.5", "low 12", "high 12"));
  EXPECT_THAT(events(LoopMode::kPingPong, 1),
              ElementsAre("low 10", "mid 10.25", "high 11", "mid 11.75", "low 12"));
  EXPECT_THAT(events(LoopMode::kRepeat, 0), IsEmpty());
}

TEST_F(ControllerTest, AnEditRightOnAnEventDoesNotRepeatIt) {
  Animate(0, {.clip = "lift"});
  Animate(0.25, {.speed = 0.75});
  EXPECT_THAT(Events(0.25, 1), IsEmpty());
  Animate(1.25, {.speed = 1});
  EXPECT_THAT(Events(1.25, 1.5), ElementsAre("mid 1.5"));
  Animate(2.25, {.speed = 2});
  EXPECT_THAT(Events(2.25, 2.5), ElementsAre("mid 2.375"));
  Animate(2.5, {.loop = LoopMode::kOnce});
  Animate(3, {.speed = 3});
  EXPECT_THAT(Events(3, 9), IsEmpty());
  Animate(9, {.time = 0.5});
  EXPECT_EQ(Events(9, 9.1).size(), 0) << "a seek passes nothing";
}

TEST_F(ControllerTest, AHugeSpanIsBounded) {
  Animate(0, {.clip = "lift", .speed = 1e4});
  EXPECT_EQ(Events(0, 1e9).size(), kMaxMarkersPerSpan);
  EXPECT_NEAR(NextEventTime(rig, controller, 1e9), 1e9, 1e-3);
}

TEST(EventsTest, AreTheSameHoweverTimeIsCutAndWhateverIsRestated) {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(TestSeed(seed));
    const auto model = RandomModel(random, 2);
    const Rig& rig = model->rig;
    Controller controller;
    for (int i = 0; i < 5; ++i) ASSERT_OK(Edit(controller, rig, RandomEdit(random, rig), 0));

    Names whole;
    Names cut;
    const auto collect = [&](double from, double to, Names& names) {
      CollectEvents(rig, controller, {from, to}, [&](const AnimationEvent& event) {
        names.push_back(absl::StrFormat("%d %s %s %.3f", event.layer, std::string(event.clip),
                                        std::string(event.marker), event.time));
      });
    };
    collect(0, 5, whole);
    for (int tick = 0; tick < 50; ++tick) {
      const double now = (tick + 1) / 10.0;
      const size_t before = cut.size();
      collect(tick / 10.0, now, cut);
      ASSERT_EQ(cut.size() > before, NextEventTime(rig, controller, tick / 10.0) <= now);
      // A pause that takes no time.
      if (controller.layers.empty() || controller.layers[0].one_shot ||
          controller.layers[0].clips.back().paused) {
        continue;
      }
      for (const bool paused : {true, false}) {
        const AnimationPatch patch{.paused = paused, .layer = controller.layers[0].index};
        ASSERT_OK(Edit(controller, rig, patch, now));
      }
    }
    std::ranges::sort(whole);
    std::ranges::sort(cut);
    ASSERT_EQ(cut, whole) << seed;
  }
}

}  // namespace
}  // namespace orrery
