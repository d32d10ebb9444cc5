// Look-at and two-bone IK on one controller. The arm stands along +Y, and faces +Z.

#include "sim/anim/edit.h"
#include "sim/anim/posing.h"
#include "sim/anim/targets.h"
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

ConstraintTarget ModelPoint(double x, double y, double z) {
  return {.position = {x, y, z}, .model_space = true};
}

// Level with the hand, and turned from +Z toward +X.
ConstraintTarget AtBearing(double degrees, double distance = 5) {
  return ModelPoint(distance * std::sin(glm::radians(degrees)), 2,
                    distance * std::cos(glm::radians(degrees)));
}

class ConstraintTest : public testing::Test {
 protected:
  void Look(double now, const LookAtPatch& patch) { Change(now, patch); }
  void Bend(double now, const IkPatch& patch) { Change(now, patch); }
  void Change(double now, const ControllerEdit& edit) {
    EXPECT_OK(Edit(controller_, rig_, edit, now));
    EXPECT_OK(Validate(controller_, rig_));
  }

  glm::vec3 Origin(int node, double time = 0) const {
    return PoseNode(rig_, controller_, time, node)[3];
  }
  double Bearing(int node, double time = 0) const {
    const glm::vec3 forward = PoseNode(rig_, controller_, time, node)[2];
    return glm::degrees(std::atan2(forward.x, forward.z));
  }

  const Rig& rig_ = ArmModel()->rig;
  Controller controller_;
};

TEST_F(ConstraintTest, AChainSharesTheTurnAndItsEndFacesTheTarget) {
  Look(0, {.nodes = {"shoulder", "elbow", "hand"}, .target = AtBearing(60)});
  EXPECT_NEAR(Bearing(kShoulder), 20, 1e-3);
  EXPECT_NEAR(Bearing(kElbow), 40, 1e-3);
  EXPECT_NEAR(Bearing(kHand), 60, 1e-3);

  Look(0, {.target = ModelPoint(1, 3, 2)});
  const glm::mat4 hand = PoseNode(rig_, controller_, 0, kHand);
  EXPECT_THAT(hand[2], IsNear(glm::normalize(glm::vec3(1, 3, 2) - glm::vec3(hand[3])), 1e-5));
  EXPECT_TRUE(IsStill(controller_, rig_, 0));
}

TEST_F(ConstraintTest, ALookStopsAtItsLimitAndLetsGoOfWhatPassesBehind) {
  double previous = 0;
  for (int degrees = 0; degrees <= 360; ++degrees) {
    Look(0, {.nodes = {"hand"}, .target = AtBearing(degrees), .max_degrees = 60});
    if (degrees <= 150) {
      ASSERT_NEAR(Bearing(kHand), std::min(degrees, 60), 1e-3);
    }
    ASSERT_NEAR(Bearing(kHand), previous, 2.01) << degrees;
    previous = Bearing(kHand);
  }
  Look(0, {.target = AtBearing(170), .max_degrees = 180});
  EXPECT_NEAR(Bearing(kHand), 170, 1e-3);
}

TEST_F(ConstraintTest, ALookFadesInOverAndOut) {
  Look(0, {.nodes = {"hand"}, .target = AtBearing(60), .fade_seconds = 1});
  EXPECT_NEAR(Bearing(kHand, 0.25), 15, 1e-3);
  Look(1, {.target = AtBearing(-60, 500), .fade_seconds = 1});
  EXPECT_NEAR(Bearing(kHand, 1.5), 0, 1e-3) << "a far target counts no more than a near one";
  for (int i = 1; i <= 2; ++i) {
    const double before = Bearing(kHand, 1 + 0.3 * i);
    Look(1 + 0.3 * i, {.target = AtBearing(20 * i), .fade_seconds = 1});
    EXPECT_NEAR(Bearing(kHand, 1 + 0.3 * i), before, 1e-3);
  }
  Look(3, {.fade_seconds = 1, .release = true});
  EXPECT_NEAR(Bearing(kHand, 3.5), 20, 1e-3);
  EXPECT_TRUE(IsStill(controller_, rig_, 4));
  Look(4, {.nodes = {"elbow"}, .target = AtBearing(1)});
  Look(4, {.release = true});
  EXPECT_EQ(controller_, Controller());
}

TEST_F(ConstraintTest, ALimbReachesAnyPointInRangeWithItsJointTowardThePole) {
  Random random(TestSeed(3));
  for (int i = 0; i < 200; ++i) {
    Change(0, AnimationPatch{.clip = "bend", .time = i % 2 * random.Between(0, 1), .paused = true});
    const glm::dvec3 way = glm::normalize(
        glm::dvec3(random.Between(-1, 1), random.Between(-1, 1), random.Between(-1, 1)));
    const glm::dvec3 point = way * random.Between(0.4, 1.95);
    const glm::dvec3 pole = glm::normalize(glm::cross(way, glm::dvec3(1, 2, 3)));
    Bend(0,
         {.nodes = {"hand"}, .target = ModelPoint(point.x, point.y, point.z), .pole = pole + way});
    ASSERT_THAT(Origin(kHand), IsNear(glm::vec3(point), 2e-3));
    const glm::dvec3 elbow = Origin(kElbow);
    ASSERT_NEAR(glm::length(elbow), 1, 1e-5);
    ASSERT_THAT(glm::normalize(elbow - way * glm::dot(elbow, way)), IsNear(pole, 1e-2));
  }
}

TEST_F(ConstraintTest, ALimbKeepsToItsLimits) {
  Bend(0, {.nodes = {"hand"}, .target = ModelPoint(9, 0, 0)});
  EXPECT_THAT(Origin(kHand), IsNear(glm::vec3(2, 0, 0), 1e-5));
  Bend(0, {.nodes = {"hand"}, .min_bend_degrees = 90});
  EXPECT_THAT(Origin(kHand), IsNear(glm::vec3(std::sqrt(2.0), 0, 0), 1e-5));
  Bend(0, {.nodes = {"hand"}, .target = ModelPoint(0.1, 0, 0), .max_bend_degrees = 120});
  EXPECT_THAT(Origin(kHand), IsNear(glm::vec3(1, 0, 0), 1e-5));
  Bend(
      0,
      {.nodes = {"hand"}, .target = ModelPoint(9, 0, 0), .max_degrees = 30, .min_bend_degrees = 0});
  EXPECT_THAT(Origin(kHand), IsNear(glm::vec3(1, std::sqrt(3.0), 0), 1e-5));
  Bend(0, {.nodes = {"hand"}, .weight = 0});
  EXPECT_THAT(Origin(kHand), IsNear(glm::vec3(0, 2, 0), 0));
}

TEST_F(ConstraintTest, DegenerateTargetsGiveFinitePoses) {
  for (const ConstraintTarget& target :
       {ModelPoint(0, 0, 0), ModelPoint(0, 2, 0), ModelPoint(0, -1, 0), ModelPoint(0, 2, -1),
        ModelPoint(1e9, 0, 0)}) {
    Look(0, {.nodes = {"elbow", "hand"}, .target = target, .max_degrees = 180});
    Bend(0, {.nodes = {"hand"},
             .target = target,
             .pole = glm::dvec3(0, 1, 0),
             .max_bend_degrees = 180});
    EXPECT_NEAR(glm::distance(Origin(kElbow), Origin(kHand)), 1, 1e-5);
  }
}

TEST_F(ConstraintTest, AWorldPointActsOnceItIsResolved) {
  Bend(0, {.nodes = {"hand"}, .target = ConstraintTarget{.position = {12, 2, 0}}});
  EXPECT_FALSE(IsStill(controller_, rig_, 99));
  const Transform transform{{10, 0, 0}, glm::angleAxis(1.0, glm::dvec3(0, 1, 0)), {2, 2, -2}};
  controller_ = Resolved(controller_, transform, 0,
                         [](const ConstraintTarget&) { return std::optional<glm::dvec3>(); });
  EXPECT_THAT(transform.Apply(Origin(kHand)), IsNear(glm::dvec3(12, 2, 0), 1e-5));
}

TEST_F(ConstraintTest, RefusesWhatItCannotSolve) {
  const ConstraintTarget point;
  const std::vector<std::tuple<ControllerEdit, const char*, const char*>> cases = {
      {LookAtPatch{.target = point}, "INVALID_CONSTRAINT", "give nodes"},
      {LookAtPatch{.nodes = {"hand"}}, "INVALID_CONSTRAINT", "needs a target"},
      {LookAtPatch{.nodes = {"toe"}, .target = point}, "NODE_NOT_FOUND", "toe"},
      {LookAtPatch{.nodes = {"hand", "elbow"}, .target = point}, "INVALID_CONSTRAINT",
       "descendant"},
      {LookAtPatch{.nodes = {"hand"}, .target = point, .weight = 2}, "INVALID_NUMBER", "weight"},
      {LookAtPatch{.nodes = {"hand"}, .target = point, .release = true}, "INVALID_CONSTRAINT",
       "release"},
      {LookAtPatch{.nodes = {"hand"}, .target = ConstraintTarget{.node = "head"}},
       "INVALID_CONSTRAINT", "target.entity"},
      {IkPatch{.nodes = {"elbow"}, .target = point}, "INVALID_CONSTRAINT", "two bones"},
      {IkPatch{.nodes = {"elbow", "hand"}, .target = point}, "INVALID_CONSTRAINT", "three nodes"},
      {IkPatch{.nodes = {"hand"}, .target = point, .min_bend_degrees = 170}, "INVALID_NUMBER",
       "minBendDegrees"}};
  for (const auto& [edit, reason, message] : cases) {
    EXPECT_THAT(Edit(controller_, rig_, edit, 0), FailsWith(reason, message));
    EXPECT_EQ(controller_, Controller());
  }
}

TEST_F(ConstraintTest, PosingAllocatesNothing) {
  Look(0, {.nodes = {"hand"}, .target = AtBearing(60)});
  Bend(0, {.nodes = {"hand"}, .target = ModelPoint(1, 1, 0)});
  const glm::vec3 first = Origin(kHand);
  const size_t before = AllocationCount();
  const glm::vec3 second = Origin(kHand);
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_TRUE(first == second);
}

TEST_F(ConstraintTest, ALookAtKeepsItsFacingWhenTheModelGetsNewJointAxes) {
  Asset asset = ArmAsset();
  asset.nodes[kHand].rest.rotation = glm::angleAxis(glm::radians(90.0F), glm::vec3(0, 1, 0));
  const Rig turned = CompileModel(asset).value()->rig;

  Look(0, {.nodes = {"hand"}, .target = AtBearing(30)});
  const glm::mat4 hand = PoseNode(turned, Rebound(controller_, rig_, turned), 0, kHand);
  EXPECT_THAT(-hand[0], IsNear(glm::vec3(0.5, 0, std::sqrt(0.75)), 1e-5));

  Look(0, {.forward = glm::dvec3(0, 1, 0)});
  EXPECT_EQ(Rebound(controller_, rig_, turned).constraints->front().axis, glm::vec3(0, 1, 0));
}

TEST(LookChainTest, IsTheNeckAndHeadUnlessItIsGiven) {
  Asset asset;
  for (const char* name : {"Bobblehead", "rig:Neck", "rig:Head", "Hat", "rig:HeadTop_End"}) {
    asset.nodes.push_back({.name = name, .parent = static_cast<int>(asset.nodes.size()) - 1});
  }
  asset.nodes.push_back({.name = "Head_Mesh"});
  const Rig rig = CompileModel(asset).value()->rig;
  Controller controller;
  ASSERT_OK(Edit(controller, rig, LookAtPatch{.target = ConstraintTarget()}, 0));
  EXPECT_THAT(controller.constraints->front().nodes, testing::ElementsAre(1, 2));
}

TEST(ConstraintPropertyTest, MatchesThePlainTwinAndStaysInBounds) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(TestSeed(seed));
    const auto model = RandomModel(random, 4 + seed);
    const Rig& rig = model->rig;
    Controller free;
    ASSERT_OK(Edit(free, rig, AnimationPatch{.clip = "0"}, 0));
    Controller controller = free;
    for (int edit = 0; edit < 20; ++edit) {
      SCOPED_TRACE(absl::StrFormat("seed %d, edit %d", seed, edit));
      ASSERT_OK(Edit(controller, rig, RandomConstraintEdit(random, rig), 0.2 * edit));
      ASSERT_OK(Validate(controller, rig));
      ASSERT_EQ(Rebound(controller, rig, rig), controller);
      const double time = 0.2 * edit + random.Between(0, 1);
      const Pose pose = PoseOf(rig, controller, time);
      Pose expected = PoseOf(rig, free, time);
      PlainConstraints(rig, controller, time, expected);
      ASSERT_LT(MatrixError(pose.matrices, expected.matrices), 1e-3);

      const Sphere bounds = BoundsOf(rig, controller);
      for (const Part& part : model->parts) {
        for (const glm::dvec3 position :
             DeformedPositions(*model, part, model->meshes[part.mesh].primitives[0], pose)) {
          ASSERT_LE(glm::distance(position, bounds.center), bounds.radius);
        }
      }
    }
  }
}

}  // namespace
}  // namespace orrery
