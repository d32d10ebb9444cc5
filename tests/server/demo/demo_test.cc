#include <algorithm>
#include <map>
#include <numbers>
#include <set>

#include "server/demo/builtin_models.h"
#include "server/demo/demo_world.h"
#include "server/demo/valley.h"
#include "server/demo/walker.h"
#include "server/demo/walker_skeleton.h"
#include "sim/anim/posing.h"
#include "sim/base/names.h"
#include "sim/collision/raycast.h"
#include "sim/model/deform.h"
#include "sim/nav/navigator.h"
#include "sim/world/observer.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::Gt;
using ::testing::IsEmpty;
using ::testing::Lt;

absl::StatusOr<ModelRef> FindBuiltin(std::string_view name) {
  const auto found = std::ranges::find(BuiltinModels(), name, &BuiltinModel::name);
  if (found == BuiltinModels().end()) return NotFound("MODEL_NOT_FOUND", "%s", Quoted(name));
  return std::make_shared<const NamedModel>(NamedModel{.name = found->name, .model = found->model});
}

const Model& Builtin(std::string_view name) { return *(*FindBuiltin(name))->model; }

Pose WalkerPose(const std::string& clip, double time) {
  Controller controller;
  EXPECT_OK(Edit(controller, Builtin("walker").rig, AnimationPatch{.clip = clip}, 0));
  return PoseOf(Builtin("walker").rig, controller, time);
}

// Positive if the triangles face outwards.
double VolumeOf(const Primitive& primitive) {
  double volume = 0;
  for (size_t i = 0; i < primitive.indices.size(); i += 3) {
    const auto corner = [&](int k) { return primitive.positions[primitive.indices[i + k]]; };
    volume += glm::dot(corner(0), glm::cross(corner(1), corner(2))) / 6;
  }
  return volume;
}

TEST(BuiltinModels, CompileWithoutWarningsAndHaveUsableNames) {
  for (const BuiltinModel& builtin : BuiltinModels()) {
    EXPECT_OK(CheckUrlSafeName("name", builtin.name));
    EXPECT_THAT(builtin.model->warnings, IsEmpty()) << builtin.name;
  }
}

TEST(BuiltinModels, NormalsAgreeWithWinding) {
  for (const BuiltinModel& builtin : BuiltinModels()) {
    const Primitive& mesh = builtin.model->meshes[0].primitives[0];
    int backwards = 0;
    for (size_t i = 0; i < mesh.indices.size() && !mesh.normals.empty(); i += 3) {
      const auto corner = [&](int k) { return mesh.positions[mesh.indices[i + k]]; };
      const glm::vec3 front = glm::cross(corner(1) - corner(0), corner(2) - corner(0));
      if (glm::dot(front, mesh.normals[mesh.indices[i]]) <= 0) ++backwards;
    }
    EXPECT_EQ(backwards, 0) << builtin.name;
  }
}

TEST(BuiltinModels, PrimitivesHaveTheVolumesOfTheirShapes) {
  constexpr double kPi = std::numbers::pi;
  const std::map<std::string, double> volumes = {
      {"box", 1},         {"sphere", kPi / 6},       {"cylinder", kPi / 4},
      {"cone", kPi / 12}, {"capsule", 5 * kPi / 12}, {"torus", 2 * kPi * kPi * 0.375 / 64}};
  for (const auto& [name, volume] : volumes) {
    EXPECT_NEAR(VolumeOf(Builtin(name).meshes[0].primitives[0]), volume, 0.02 * volume) << name;
  }
}

TEST(Walker, HasItsGaitsMeasuredAsTheyWereMade) {
  const Rig& rig = Builtin("walker").rig;
  const auto motion = [&](const char* clip) { return rig.clips[*rig.FindClip(clip)].motion; };
  EXPECT_THAT(motion("walk").velocity, IsNear(glm::dvec3(0, 0, kWalkSpeed), 0.02 * kWalkSpeed));
  EXPECT_THAT(motion("run").velocity, IsNear(glm::dvec3(0, 0, kRunSpeed), 0.02 * kRunSpeed));
  // The left foot lands as each starts, and is down for 0.6 of the walk and 0.3 of the run.
  EXPECT_NEAR(motion("walk").stance_phase, 0.3, 0.05);
  EXPECT_NEAR(motion("run").stance_phase, 0.15, 0.05);
  EXPECT_EQ(motion("idle"), ClipMotion());
  EXPECT_EQ(motion("wave"), ClipMotion());
}

TEST(Walker, HasItsClipsAndAboutAThousandTriangles) {
  const Model& walker = Builtin("walker");
  EXPECT_THAT(walker.rig.clips, ElementsAre(Field(&Clip::name, "idle"), Field(&Clip::name, "walk"),
                                            Field(&Clip::name, "run"), Field(&Clip::name, "wave")));
  EXPECT_THAT(walker.meshes[0].primitives[0].indices.size() / 3, AllOf(Gt(800), Lt(1200)));
  EXPECT_THAT(walker.meshes[0].primitives[0].levels, testing::Not(IsEmpty()));
}

TEST(Walker, KeepsItsLimbsAndHeadAtEveryLevelOfDetail) {
  const Primitive& mesh = Builtin("walker").meshes[0].primitives[0];
  // Of what faces the front: the legs, the body with its arms, and the head.
  const auto areas = [&](const std::vector<uint32_t>& indices) {
    glm::vec3 sums(0);
    for (size_t i = 0; i < indices.size(); i += 3) {
      const auto corner = [&](int k) { return mesh.positions[indices[i + k]]; };
      const float y = (corner(0) + corner(1) + corner(2)).y / 3;
      sums[(y > 0.78) + (y > 1.45)] +=
          std::max(0.0F, glm::cross(corner(1) - corner(0), corner(2) - corner(0)).z);
    }
    return sums;
  };
  EXPECT_LT(mesh.levels.back().indices.size() / 3, 40);
  for (const LevelOfDetail& level : mesh.levels) {
    const glm::vec3 kept = areas(level.indices) / areas(mesh.indices);
    EXPECT_GT(std::min({kept[0], kept[1], kept[2]}), 0.5) << level.indices.size() / 3;
  }
}

TEST(Walker, NeverSinksIntoTheGround) {
  const Model& walker = Builtin("walker");
  for (const Clip& clip : walker.rig.clips) {
    for (int step = 0; step < 70; ++step) {
      const Box bounds = ExactBounds(walker, WalkerPose(clip.name, clip.duration * step / 70));
      EXPECT_GT(bounds.min.y, -0.01) << clip.name << " " << step;
    }
  }
}

// From a footstep marker on, the heel and then the toe stay where they were put down.
TEST(Walker, FeetDoNotSlideAtThePathSpeeds) {
  const Rig& rig = Builtin("walker").rig;
  for (const auto& [name, speed, seconds_down] :
       {std::tuple("walk", kWalkSpeed, 0.6), std::tuple("run", kRunSpeed, 0.2)}) {
    const Clip& clip = rig.clips[*rig.FindClip(name)];
    ASSERT_EQ(clip.markers.size(), 2);
    for (const Marker& marker : clip.markers) {
      const int foot = *rig.FindNode(marker.name == "left_step" ? "left_foot" : "right_foot");
      const auto sole = [&](float z, double part) {
        const double time = marker.time + part * seconds_down;
        const glm::vec4 local(0, -kBones[kFoot].position.y, z, 1);
        return glm::dvec3(WalkerPose(clip.name, time).matrices[foot] * local) +
               glm::dvec3(0, 0, speed * time);
      };
      EXPECT_NEAR(sole(kHeel, 0).y, 0, 0.002);
      for (int step = 0; step <= 20; ++step) {
        EXPECT_THAT(sole(kHeel, step / 40.0), IsNear(sole(kHeel, 0), 0.005)) << name << step;
        EXPECT_THAT(sole(kToe, 1 - step / 40.0), IsNear(sole(kToe, 1), 0.005)) << name << step;
      }
    }
  }
}

TEST(DemoWorld, HasItsCrowdAndWindmillsAndAllStandOnTheLand) {
  World world;
  ASSERT_OK(world.Apply(DemoCommands(), FindBuiltin));
  world.Advance(100);
  ASSERT_OK(world.Validate());

  std::map<std::string, int> counts;
  for (const auto& [id, slot] : world.entities().by_id()) {
    const Traits& traits = *world.entity(slot).traits;
    for (const std::string& tag : traits.tags) ++counts[tag];
    if (traits.HasTag("windmill") || traits.HasTag("ground") || traits.HasTag("bridge")) continue;
    if (id % 40 != 0) continue;
    const Ray down{Observer(world).TransformOf(slot).position + glm::dvec3(0, 5, 0), {0, -1, 0}};
    const auto hits = Raycast(world, down, {.tags = {.any = {"ground"}}, .triangles = true});
    ASSERT_EQ(hits.size(), 1);
    EXPECT_NEAR(hits[0].distance, 5, 0.02) << world.entity(slot).name;
  }
  EXPECT_GT(counts["walker"], 2000);
  for (const char* tag : {"idle", "waving", "walking", "running", "villager", "tree"}) {
    EXPECT_GT(counts[tag], 30) << tag;
  }
  EXPECT_EQ(counts["windmill"], 3 * counts["blades"]);
  EXPECT_EQ(world.depth(world.entities().SlotOf("windmill-0-blades")), 2);
}

TEST(DemoWorld, VillagersFindEveryWayAndCrossTheCanalOnlyByItsBridges) {
  World world({.navigation = kDemoNavigation});
  nav::Navigator navigator(world, [](absl::AnyInvocable<void()> job) { job(); });
  ASSERT_OK(world.Apply(DemoCommands(), FindBuiltin));
  std::set<Slot> crossed;
  std::vector<EntityId> touched;
  for (int stride = 0; stride < 300; ++stride) {
    const uint64_t first_event = world.events().end();
    navigator.BeforeAdvance(nav::Navigator::Pacing::kStepped, touched);
    world.Advance(3);
    navigator.AfterAdvance(nav::Navigator::Pacing::kStepped, touched);
    world.UpdateGaits();
    for (uint64_t number = first_event; number < world.events().end(); ++number) {
      ASSERT_NE(world.events()[number].kind, Event::Kind::kNoRoute)
          << world.events()[number].entity;
    }
    for (const Slot slot : world.entities().WithTag("villager")) {
      const glm::dvec3 feet = Observer(world).TransformOf(slot).position;
      ASSERT_GT(feet.y, -0.02) << world.entity(slot).name;
      if (std::abs(std::hypot(feet.x, feet.z) - kCanal.middle()) > 1) continue;
      ASSERT_GT(feet.y, 1);
      crossed.insert(slot);
    }
  }
  EXPECT_GT(crossed.size(), 40);
}

}  // namespace
}  // namespace orrery::server
