// The motion of clips, on generated creatures whose true speeds and phases are known.

#include <numbers>
#include <utility>

#include "sim/base/random.h"
#include "sim/model/compile/compile.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

// A body with feet that are moved by position keys. Its first foot is the left hind one.
struct Creature {
  int pairs_of_feet = 1;
  double size = 1;
  glm::dvec3 velocity{0, 0, 1};
  int strides = 1;
  double stride_seconds = 1;
  double stance_share = 0.6;
  double stance_phase = 0.3;  // Within a stride.
  bool travels = false;
};

glm::dvec3 FootOffset(const Creature& creature, double strides_since_stance) {
  const double share = creature.stance_share;
  const double phase = glm::fract(strides_since_stance + share / 2);
  const glm::dvec3 reach = creature.velocity * (creature.stride_seconds * share / 2);
  if (phase < share) return glm::mix(reach, -reach, phase / share);
  const double swing = (phase - share) / (1 - share);
  return glm::mix(-reach, reach, swing) +
         glm::dvec3(0, 0.2 * creature.size * std::sin(std::numbers::pi * swing), 0);
}

Track PositionKeys(int node, double seconds, const auto& position_at) {
  constexpr int kSteps = 240;
  Track track{.node = node};
  for (int step = 0; step <= kSteps; ++step) {
    const glm::vec3 position = position_at(seconds * step / kSteps);
    track.times.push_back(static_cast<float>(seconds * step / kSteps));
    track.values.insert(track.values.end(), {position.x, position.y, position.z});
  }
  return track;
}

Asset CreatureAsset(const Creature& creature) {
  const auto size = static_cast<float>(creature.size);
  const Primitive speck = {.positions = {{0, 0, 0}, {0.1F * size, 0, 0}, {0, 0.1F * size, 0}},
                           .indices = {0, 1, 2}};
  Asset asset = {
      .nodes = {{.name = "root"}, {.name = "body", .parent = 0, .rest = {{0, size, 0}}, .mesh = 0}},
      .clips = {{.name = "gait"}},
      .meshes = {{.primitives = {speck}}}};
  const double seconds = creature.strides * creature.stride_seconds;
  std::vector<Track>& tracks = asset.clips[0].tracks;
  for (int foot = 0; foot < 2 * creature.pairs_of_feet; ++foot) {
    const int pair = foot / 2;
    const glm::dvec3 home = creature.size * glm::dvec3(foot % 2 == 0 ? 0.2 : -0.2, -1, 0.5 * pair);
    const double phase = creature.stance_phase + 0.5 * foot + 0.25 * pair;
    tracks.push_back(PositionKeys(static_cast<int>(asset.nodes.size()), seconds, [&](double time) {
      return home + FootOffset(creature, time / creature.stride_seconds - phase);
    }));
    asset.nodes.push_back({.parent = 1, .rest = {home}, .mesh = 0});
  }
  if (creature.travels) {
    tracks.push_back(
        PositionKeys(0, seconds, [&](double time) { return creature.velocity * time; }));
  }
  return asset;
}

ClipMotion MotionOf(Asset asset) {
  return CompileModel(std::move(asset)).value()->rig.clips.at(0).motion;
}

TEST(ClipMotion, HasTheSpeedAndPhaseOfAnyGait) {
  Random random(TestSeed(16));
  for (int i = 0; i < 100; ++i) {
    const double size = std::pow(10, random.Between(-1, 2));
    const double heading = random.Between(0, 2 * std::numbers::pi);
    const Creature creature = {.pairs_of_feet = 1 + static_cast<int>(random.Below(3)),
                               .size = size,
                               .velocity = size * random.Between(1, 4) *
                                           glm::dvec3(std::sin(heading), 0, std::cos(heading)),
                               .strides = 1 + static_cast<int>(random.Below(3)),
                               .stride_seconds = random.Between(0.6, 1.4),
                               .stance_share = random.Between(0.25, 0.7),
                               .stance_phase = random.Between(0.05, 0.95),
                               .travels = random.Chance(0.5)};
    SCOPED_TRACE(i);
    const ClipMotion motion = MotionOf(CreatureAsset(creature));
    const double speed = glm::length(creature.velocity);
    const double seconds = creature.travels ? creature.strides * creature.stride_seconds : 0;
    EXPECT_EQ(motion.root, creature.travels ? 0 : kNone);
    EXPECT_THAT(motion.displacement, IsNear(creature.velocity * seconds, 0.01 * speed));
    EXPECT_THAT(motion.velocity, IsNear(creature.velocity, 0.01 * speed));
    ASSERT_EQ(motion.strides, creature.strides);
    EXPECT_NEAR(motion.stance_phase * motion.strides, creature.stance_phase, 0.02);
  }
}

TEST(ClipMotion, IsNoneForMarchingOnTheSpot) {
  EXPECT_EQ(MotionOf(CreatureAsset({.velocity = {0, 0, 0}})), ClipMotion());
}

TEST(ClipMotion, IsNoneForAFall) {
  Asset asset = CreatureAsset({});
  // The body ends a metre back, and the feet stay where they were.
  asset.clips[0].tracks = {PositionKeys(1, 1, [](double t) { return glm::dvec3(0, 1 - t, -t); })};
  for (const int foot : {2, 3}) {
    asset.clips[0].tracks.push_back(
        PositionKeys(foot, 1, [](double t) { return glm::dvec3(0, t - 1, t); }));
  }
  EXPECT_EQ(MotionOf(asset), ClipMotion());
}

TEST(ClipMotion, IsInModelSpaceUnderATurnedAndScaledParent) {
  Asset asset = CreatureAsset({});
  asset.nodes[0].rest = {.rotation = glm::angleAxis(glm::radians(90.0F), glm::vec3(1, 0, 0)),
                         .scale = glm::vec3(0.01F)};
  asset.clips[0].tracks = {PositionKeys(1, 2, [](double t) { return glm::dvec3(0, 150 * t, -t); })};
  const ClipMotion motion = MotionOf(asset);
  EXPECT_EQ(motion.root, 1);
  EXPECT_THAT(motion.displacement, IsNear(glm::dvec3(0, 0, 3), 1e-5));
  EXPECT_NEAR(motion.speed(), 1.5, 1e-5);
  EXPECT_EQ(motion.strides, 0);
}

TEST(ClipMotion, IsMeasuredAgainForAStoredModelAndCheckedInASentRig) {
  Model model = *CompileModel(CreatureAsset({.travels = true})).value();
  const ClipMotion motion = std::exchange(model.rig.clips[0].motion, {});
  ASSERT_OK(RestoreModel(model));
  EXPECT_EQ(model.rig.clips[0].motion, motion);

  model.rig.clips[0].motion.root = model.rig.skeleton.size();
  EXPECT_THAT(RestoreRig(model.rig), FailsWith("INVALID_MODEL", "its motion"));
}

}  // namespace
}  // namespace orrery
