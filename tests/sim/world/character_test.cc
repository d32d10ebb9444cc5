// Gaits, root motion and targets in a world.

#include <array>
#include <numbers>

#include "sim/anim/gait.h"
#include "sim/anim/posing.h"
#include "tests/allocations/allocations.h"
#include "tests/sim/world/world_fixture.h"

namespace orrery {
namespace {

// The arm, whose "bend" is said to walk at 2 m/s.
absl::StatusOr<ModelRef> FindWalkingArm(std::string_view /*name*/) {
  static const ModelRef kArm = [] {
    auto model = std::make_shared<Model>(*ArmModel());
    model->rig.clips[0].motion = {.velocity = {0, 0, 2}, .strides = 1};
    return std::make_shared<const NamedModel>(
        NamedModel{.name = "arm", .revision = 1, .model = model});
  }();
  return kArm;
}

class CharacterTest : public WorldTest {
 protected:
  void Send(const std::vector<Command>& commands) {
    EXPECT_OK(world_.Apply(commands, FindWalkingArm).status());
    EXPECT_OK(world_.Validate());
  }
  void Play(const AnimationPatch& patch) { Send({Animate{"a", {patch}}}); }

  // Returns how many times the gait system changed an entity.
  size_t Tick(int ticks = 1) {
    size_t changes = 0;
    for (; ticks > 0; --ticks) {
      world_.Advance();
      changes += world_.UpdateGaits().size();
    }
    EXPECT_OK(world_.Validate());
    return changes;
  }

  void SpawnWalker() { Send({Spawn{.name = "a", .model = "arm", .animation = {locomotion_}}}); }
  const Blend& Gait() const { return *FindLocomotion(EntityOf("a").controller); }
  double Speed() const { return Gait().gait->speed; }
  void Feed(double z, double over_seconds = 0) {
    Send({SetTransform{"a", {.position = z * kZ}, over_seconds}});
  }

  const AnimationPatch locomotion_{.locomotion = Locomotion{{"swing", "bend"}, {0, 2}}};
};

TEST_F(CharacterTest, AGaitStartsWithItsCommandAndStopsWhenTheWalkEnds) {
  SpawnWalker();
  Tick(3);
  Send({MoveTo{"a", -3.01 * kZ, 1.5}});
  EXPECT_EQ(Speed(), 1.5) << "it is still turning, and not walking backward";
  EXPECT_EQ(Tick(60), 0);
  EXPECT_EQ(Tick(), 1);
  EXPECT_EQ(Speed(), 0);
  EXPECT_NEAR(Gait().phase, 3.01 / 2, 1e-6) << "the steps stop at the arrival, between two ticks";
  EXPECT_EQ(Tick(30), 0);
}

TEST_F(CharacterTest, ASteadyWalkerCostsNothing) {
  SpawnWalker();
  const std::array points = {kX, 5.0 * kZ, -kX};
  Send({SetMotions{"a", Motions({Path::Through(points, 1.25, LoopMode::kRepeat, true, true),
                                 Oscillate{.amplitude = 0.1}})}});
  EXPECT_EQ(Speed(), 1.25);
  EXPECT_EQ(Tick(300), 0);
  const size_t before = AllocationCount();
  EXPECT_TRUE(world_.UpdateGaits().empty());
  EXPECT_EQ(AllocationCount(), before);

  const uint64_t stamp = world_.stamps(SlotOf("a"))[EntityPart::kController];
  Send({SetMotions{"a", Motions({Path::Through(points, 1.28)})}});
  EXPECT_EQ(world_.stamps(SlotOf("a"))[EntityPart::kController], stamp);
}

TEST_F(CharacterTest, ASystemsCommitChangesTheGait) {
  SpawnWalker();
  world_.Commit([&](Transaction& transaction) {
    EXPECT_OK(SetMotionsOf(transaction.EditPlacement(SlotOf("a")), Motions({Linear{3.0 * kZ}}), 0));
  });
  EXPECT_EQ(Speed(), 3);
}

TEST_F(CharacterTest, SpeedIsOverTheParentsGroundInTheModelsMetres) {
  SpawnWalker();
  Send({Spawn{.name = "ship", .motions = Motions({Linear{9.0 * kX}})}, SetParent{"a", "ship"}});
  EXPECT_EQ(Speed(), 0);
  Send({SetMotions{"a", Motions({Linear{{0, 5, -3}}})}});
  EXPECT_EQ(Speed(), -3);
  Send({SetTransform{"a", {.rotation = Turned(180, kY), .scale = glm::dvec3(2)}}});
  EXPECT_EQ(Speed(), 1.5);
  Send({SetMotions{"a", Motions({Spin{kY, glm::degrees(0.5), 4.0 * kX}})}});
  EXPECT_EQ(Speed(), 2);
}

TEST_F(CharacterTest, AnEnormousSpeedLeavesTheControllerValid) {
  SpawnWalker();
  Feed(5, 1e-20);
  EXPECT_GT(Speed(), 1e9);
  EXPECT_OK(Validate(EntityOf("a").controller, EntityOf("a").model->rig()));
  Tick(30);
  EXPECT_EQ(Speed(), 0);
}

TEST_F(CharacterTest, AnUnsteadySpeedIsFollowed) {
  SpawnWalker();
  Send({SetMotions{"a", {{Oscillate{kZ, 2, 8}, 1.0}}}});
  EXPECT_EQ(Tick(29), 0) << "the motion has not started";
  for (int tick = 0; tick < 240; ++tick) {
    Tick();
    const double turn = 2 * std::numbers::pi / 8;
    ASSERT_NEAR(Speed(), 2 * turn * std::cos(turn * (world_.time() - 1)), 0.12) << tick;
  }
}

TEST_F(CharacterTest, AFedSpeedComesFromTheLastTwoSamplesAndExpires) {
  SpawnWalker();
  double z = 0;
  for (const double speed : {1.0, 1.0, 3.0, 3.0, 0.5}) {
    EXPECT_EQ(Tick(3), 0);
    Feed(z += speed / 10);
    EXPECT_NEAR(Speed(), speed, 1e-6);
  }
  EXPECT_EQ(Tick(10), 1);
  EXPECT_EQ(Speed(), 0);

  Feed(500);
  EXPECT_EQ(Speed(), 0) << "a teleport is no step";
  Tick(3);
  Feed(500.2);
  Tick();
  Send({SetTransform{"a", {.rotation = Turned(5, kY)}}});
  EXPECT_NEAR(Speed(), 2, 1e-6);
  Tick(2);
  Feed(500.2);
  EXPECT_EQ(Speed(), 0);
}

TEST_F(CharacterTest, AFeedAtAnotherRateThanTheTicksGivesASteadySpeed) {
  for (const double hz : {7.0, 20.0, 25.0, 50.0}) {
    Send({Despawn{"a", true}});
    SpawnWalker();
    int sample = 0;
    for (int tick = 1; tick <= 150; ++tick) {
      Tick();
      while ((sample + 1) / hz <= tick / 30.0) Feed(1.5 * ++sample / hz);
      if (tick > 60) {
        ASSERT_NEAR(Speed(), 1.5, 0.15 * 1.5) << hz << " Hz, tick " << tick;
      }
    }
  }
}

TEST_F(CharacterTest, AFeedOfGlidesDoesNotStopBetweenThem) {
  SpawnWalker();
  for (int sample = 1; sample <= 10; ++sample) {
    Feed(0.2 * sample, 0.1);
    EXPECT_EQ(Tick(sample % 2 == 0 ? 4 : 3), 0);
    EXPECT_NEAR(Speed(), 2, 1e-6);
  }
  EXPECT_EQ(Tick(), 1);
  EXPECT_EQ(Speed(), 0);
}

TEST_F(CharacterTest, ARestoredWalkerStillStops) {
  SpawnWalker();
  Send({MoveTo{"a", kZ}});
  World restored;
  ASSERT_OK(restored.Restore({.last_id = 1, .entities = {EntityOf("a")}, .parent_ids = {0}}));
  EXPECT_EQ(restored.entity(0).controller, EntityOf("a").controller);
  restored.Advance(100);
  EXPECT_EQ(restored.UpdateGaits().size(), 1);
  EXPECT_EQ(FindLocomotion(restored.entity(0).controller)->gait->speed, 0);
}

TEST_F(CharacterTest, AClipMovesItsEntityTheWayThatItFaces) {
  Send({Spawn{
      .name = "a",
      .model = "arm",
      .transform = {.rotation = Turned(90, kY), .scale = glm::dvec3(2)},
      .animation = {AnimationPatch{.clip = "bend", .root_motion = RootMotion::kMovesEntity}}}});
  Tick(30);
  EXPECT_THAT(PositionOf("a"), IsAt(4, 0, 0));
  Send({SetTransform{"a", {.rotation = Turned(0, kY)}}});
  Play({.speed = -0.5});
  Tick(30);
  EXPECT_THAT(PositionOf("a"), IsAt(4, 0, -2));
  Play({.paused = true});
  Tick(30);
  EXPECT_THAT(PositionOf("a"), IsAt(4, 0, -2));
  EXPECT_FALSE(world_.IsMoving(SlotOf("a")));

  Play({.time = 0.25, .speed = 1, .paused = false, .loop = LoopMode::kOnce});
  Tick(60);
  EXPECT_THAT(PositionOf("a"), IsAt(4, 0, 1));
  Play({.time = 0.5, .loop = LoopMode::kPingPong});
  Tick(45);
  EXPECT_THAT(PositionOf("a"), IsAt(4, 0, -1));

  Send({MoveTo{"a", glm::dvec3(0), 100}});
  Play({.speed = 2});
  Tick(30);
  EXPECT_FALSE(HasRootMotion(EntityOf("a").controller));
  EXPECT_THAT(PositionOf("a"), IsAt(0, 0, 0));
}

TEST_F(CharacterTest, RootMotionFollowsASpawnANewParentAndANewModel) {
  Send({Spawn{.name = "a", .model = "arm"},
        Spawn{.name = "deck", .transform = {.rotation = Turned(180, kY)}}});
  Play({.clip = "bend", .root_motion = RootMotion::kMovesEntity});
  Send({Spawn{
      .name = "a", .transform = {.rotation = Turned(90, kY)}, .if_exists = IfExists::kUpdate}});
  Tick(30);
  EXPECT_THAT(PositionOf("a"), IsAt(2, 0, 0));
  Send({SetParent{.entity = "a", .parent = "deck", .keep_world = true}});
  Tick(30);
  EXPECT_THAT(PositionOf("a"), IsAt(4, 0, 0));
  Send({Update{.entity = "a", .model = ""}});
  Tick(30);
  EXPECT_THAT(PositionOf("a"), IsAt(4, 0, 0));
}

TEST_F(CharacterTest, RootMotionFollowsANewRevisionOfItsModel) {
  Send({Spawn{.name = "a", .model = "arm"}});
  Play({.clip = "bend", .root_motion = RootMotion::kMovesEntity});
  Tick(30);
  auto faster = std::make_shared<Model>(*EntityOf("a").model->model);
  faster->rig.clips[0].motion.velocity = {0, 0, 5};
  world_.Rebind(
      std::make_shared<const NamedModel>(NamedModel{.name = "arm", .revision = 2, .model = faster}),
      std::array{EntityOf("a").id});
  Tick(30);
  EXPECT_THAT(PositionOf("a"), IsAt(0, 0, 7));
}

TEST_F(CharacterTest, AOneShotMovesItsEntityOnceOverALocomotion) {
  SpawnWalker();
  Play({.clip = "bend", .one_shot = true, .root_motion = RootMotion::kMovesEntity});
  Tick(60);
  EXPECT_THAT(PositionOf("a"), IsAt(0, 0, 2));
  EXPECT_EQ(Speed(), 0);
}

class TargetTest : public WorldTest {
 protected:
  void SetUp() override {
    Do({Spawn{.name = "a",
              .model = "arm",
              .transform = {.position = 10.0 * kX, .rotation = Turned(30, kY)}},
        Spawn{.name = "ring", .parent = "a", .socket = "hand"},
        Spawn{.name = "ball",
              .transform = {.position = {{11, 1, 0}}},
              .motions = Motions({Linear{0.5 * kZ}})}});
  }

  static IkPatch HandTo(const ConstraintTarget& target) {
    return {.nodes = {"hand"}, .target = target};
  }
  glm::dvec3 HandFor(const Observer& observer) const {
    const Pose pose =
        PoseOf(ArmModel()->rig, observer.ResolvedControllerOf(SlotOf("a")), observer.time());
    return observer.TransformOf(SlotOf("a")).Apply(glm::dvec3(pose.matrices[kHand][3]));
  }
};

TEST_F(TargetTest, PosesAndSocketsFollowAnEntityAtTheMomentThatIsRead) {
  Do({Animate{"a", {HandTo({.entity = "ball"})}}});
  Wait(1);
  EXPECT_THAT(PositionOf("ring"), IsAt(11, 1, 0.5, 1e-5));
  const Observer later(world_, nullptr, 2);
  EXPECT_THAT(HandFor(later), IsAt(11, 1, 1, 1e-5));
  EXPECT_THAT(later.TransformOf(SlotOf("ring")).position, IsAt(11, 1, 1, 1e-5));

  Do({Despawn{"ball"}});
  EXPECT_THAT(PositionOf("ring"), IsAt(10, 2, 0, 1e-5));
  Do({Spawn{.name = "ball", .transform = {.position = {{9, 0, 0}}}}});
  EXPECT_THAT(PositionOf("ring"), IsAt(9, 0, 0, 1e-5));
}

TEST_F(TargetTest, EntitiesMayAimAtEachOtherAndAtWhatTheyHold) {
  Do({Spawn{.name = "b",
            .model = "arm",
            .transform = {.position = {{11, -1, 0}}},
            .animation = {HandTo({.entity = "ring", .position = -2.0 * kY})}},
      Animate{"a", {HandTo({.entity = "b", .node = "hand"})}}});
  EXPECT_THAT(PositionOf("ring"), IsAt(11, 1, 0, 1e-5));
  Do({Animate{"a", {HandTo({.entity = "ring", .position = -kY})}}});
  EXPECT_THAT(PositionOf("ring"), IsAt(10, 1, 0, 1e-5));
}

TEST_F(TargetTest, AHiddenTargetMovesNeitherThePoseNorTheSocket) {
  Do({Animate{"a", {HandTo({.entity = "ball"})}}});
  Observer observer(world_);
  observer.HideTargets([](const Observer&, Slot, Slot) { return true; });
  EXPECT_THAT(HandFor(observer), IsAt(10, 2, 0, 1e-5));
  EXPECT_THAT(observer.TransformOf(SlotOf("ring")).position, IsAt(10, 2, 0, 1e-5));
}

TEST_F(TargetTest, AnUnseenTargetIsDisclosedAsAPointAndAHiddenOneNotAtAll) {
  Do({Animate{"a", {HandTo({.entity = "ball"})}}});
  Observer observer(world_);
  EXPECT_EQ(observer.DisclosedControllerOf(SlotOf("a")), std::nullopt);
  const std::array seen = {SlotOf("a")};
  observer.ConfineTo(seen);
  const auto aim = [&] {
    return observer.DisclosedControllerOf(SlotOf("a")).value().constraints->at(0).aims[0];
  };
  EXPECT_EQ(aim(), (Constraint::Aim{.start_share = 1, .absent = true}));
  observer.HideTargets([](const Observer&, Slot, Slot) { return false; });
  EXPECT_EQ(aim(), (Constraint::Aim{.target = {.position = {11, 1, 0}}, .start_share = 1}));
}

TEST_F(TargetTest, APrivateControllerAimsForItsReaderAlone) {
  PrivateControllers controllers;
  PrivateController& own = controllers[EntityOf("a").id] = {EntityOf("a").model};
  ASSERT_OK(Edit(own.controller, ArmModel()->rig, HandTo({.entity = "ball"}), 0));
  EXPECT_THAT(Observer(world_, &controllers).TransformOf(SlotOf("ring")).position,
              IsAt(11, 1, 0, 1e-5));
  EXPECT_THAT(PositionOf("ring"), IsAt(10, 2, 0, 1e-5));
}

TEST_F(TargetTest, AnimateRefusesATargetThatDoesNotExist) {
  EXPECT_THAT(Try({Animate{"a", {HandTo({.entity = "bal"})}}}),
              FailsWith("ENTITY_NOT_FOUND", "target.entity"));
  EXPECT_THAT(Try({Animate{"a", {HandTo({.entity = "ball", .node = "head"})}}}),
              FailsWith("NODE_NOT_FOUND", "target.node"));
}

}  // namespace
}  // namespace orrery
