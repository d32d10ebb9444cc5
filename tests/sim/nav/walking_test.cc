#include <deque>

#include "tests/sim/nav/walking_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

double YawDegrees(const Transform& transform) {
  const glm::dvec3 forward = transform.rotation * glm::dvec3(0, 0, 1);
  return glm::degrees(std::atan2(forward.x, forward.z));
}

TEST_F(WalkingTest, ARouteIsOneChangeToStartAndOneToArrive) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(40), WallAt(0, -5, 5)}));
  Add("guard", {-10, 0, 0});
  Go("guard", {10, 0, 0});
  EXPECT_EQ(Run(10), 1);
  EXPECT_THAT(Events(), IsEmpty());
  EXPECT_EQ(Run(3), 1);
  EXPECT_THAT(Events(), ElementsAre(NavEvent{"guard"}));
  EXPECT_THAT(sim_.PositionOf("guard"), IsNear(glm::dvec3(10, 0, 0), 1e-9));
  EXPECT_EQ(sim_.world().moving_count(), 0);
  EXPECT_LE(sim_.navigator().turn_count(), 4);
}

TEST_F(WalkingTest, StartsAtTheTimeOfItsCommandAndSaysWhenItArrived) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(40)}));
  Add("guard", {0, 0, 0});
  Go("guard", {4.1, 0, 0});
  Run(1);
  EXPECT_THAT(sim_.PositionOf("guard"), IsNear(glm::dvec3(2, 0, 0), 1e-9));
  Run(2);
  ASSERT_THAT(Events(), ElementsAre(NavEvent{"guard"}));
  EXPECT_NEAR(sim_.world().events()[1].time, 2.05, 1e-9);
}

TEST_F(WalkingTest, TurnsSmoothlyAndStaysUprightOnARamp) {
  ASSERT_OK(sim_.AddBlocks(
      {FloorOf(20), RampBetween({0, 0, 0}, {5, 3, 0}, 3), BlockBetween({5, 0, -2}, {9, 3, 8})}));
  Add("guard", {4, 0, -5});
  Go("guard", {7, 3, 7});
  double yaw = 0;
  Run(12, [&] {
    const Transform now = sim_.TransformOf("guard");
    EXPECT_THAT(now.rotation * glm::dvec3(0, 1, 0), IsNear(glm::dvec3(0, 1, 0), 1e-9));
    EXPECT_LE(std::abs(std::remainder(YawDegrees(now) - std::exchange(yaw, YawDegrees(now)), 360)),
              25);
  });
  EXPECT_THAT(Events(), ElementsAre(NavEvent{"guard"}));
  EXPECT_NEAR(yaw, 15, 10);
}

TEST_F(WalkingTest, FindsAnotherWayWhenADoorClosesAndGoesOnWhenOneOpens) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(12), WallAt(0, -12, -1), WallAt(0, 1, 8), WallAt(0, 10, 12)}));
  Add("guard", {-8, 0, 0});
  Go("guard", {8, 0, 0});
  Run(2);
  ASSERT_OK(sim_.AddBlocks({WallAt(0, -1, 1)}));
  Run(2);
  EXPECT_GT(sim_.PositionOf("guard").z, 3);
  ASSERT_OK(sim_.Apply({Spawn{.name = "gate",
                              .model = "cube",
                              .transform = {glm::dvec3(0, 1.5, 9), {}, glm::dvec3(0.4, 3, 2)},
                              .traits = {.solid = true}}}));
  Run(6);
  EXPECT_THAT(Events(), ElementsAre(NavEvent{"guard", RouteFailure::kUnreachable}));
  EXPECT_LT(sim_.PositionOf("guard").x, 0);

  // A door that slides blocks its doorway until it has stopped.
  ASSERT_OK(sim_.Apply({SetTransform{"gate", {.position = glm::dvec3(0, 1.5, 11)}, 2}}));
  Run(1.9);
  EXPECT_LT(std::abs(sim_.PositionOf("guard").z), 1);
  Run(14);
  EXPECT_THAT(Events(), ElementsAre(testing::_, NavEvent{"guard"}));
}

TEST_F(WalkingTest, AHiddenNodeIsNoWall) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(12)}));
  ASSERT_OK(sim_.Apply({Spawn{.name = "gate",
                              .model = "cube",
                              .transform = {glm::dvec3(0, 1.5, 0), {}, glm::dvec3(0.4, 3, 26)},
                              .traits = {.solid = true}}}));
  Add("guard", {-3, 0, 0});
  Go("guard", {3, 0, 0});
  Run(3);
  ASSERT_OK(sim_.Apply({Update{.entity = "gate", .traits = {.hide_nodes = {"cube"}}}}));
  Run(4);
  EXPECT_THAT(Events(),
              ElementsAre(NavEvent{"guard", RouteFailure::kUnreachable}, NavEvent{"guard"}));
}

TEST_F(WalkingTest, SaysOnceWhyItCannotGo) {
  ASSERT_OK(sim_.Apply({Spawn{.name = "lost"}}));
  Go("lost", {5, 0, 0});
  Run(1);
  ASSERT_OK(sim_.AddBlocks({FloorOf(10), BlockBetween({-3, 0, -3}, {3, 4, 3})}));
  Run(1);
  EXPECT_THAT(Events(), ElementsAre(NavEvent{"lost", RouteFailure::kNoGround},
                                    NavEvent{"lost", RouteFailure::kStartOffGround}));
  EXPECT_EQ(sim_.PositionOf("lost"), glm::dvec3(0));
}

TEST_F(WalkingTest, APatrolBecomesOneLoopAndArrivesAtEachPoint) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(20), WallAt(5, -2, 2)}));
  Add("guard", {-2, 0, 0});
  ASSERT_OK(sim_.Apply(
      {Navigate{.entity = "guard", .patrol = {{0, 0, 0}, {10, 0, 0}, {10, 0, 10}}, .speed = 4}}));
  Run(1);
  const Slot slot = sim_.world().entities().SlotOf("guard");
  const uint64_t placed = sim_.world().stamps(slot)[EntityPart::kPlacement];
  size_t events = Events().size();
  EXPECT_EQ(events, 1);
  Run(30, [&] {
    if (std::exchange(events, Events().size()) == events) return;
    const Agent& agent = *sim_.world().entity(slot).agent;
    EXPECT_EQ(agent.next_point, events % 3);
    EXPECT_THAT(sim_.PositionOf("guard"), IsNear(agent.patrol[(events - 1) % 3], 4.0 / 30));
  });
  EXPECT_EQ(events, 11);
  EXPECT_EQ(sim_.world().stamps(slot)[EntityPart::kPlacement], placed);
}

TEST_F(WalkingTest, PatrolPointsWithinOneTickShareAnArrival) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(20)}));
  Add("guard", {0, 0, 0});
  std::vector<glm::dvec3> points(256);
  for (size_t i = 0; i < points.size(); ++i) points[i].x = 1e-4 * static_cast<double>(i);
  ASSERT_OK(sim_.Apply({Navigate{.entity = "guard", .patrol = points, .speed = 4}}));
  Run(1);
  // An agent may take two turns in a tick.
  EXPECT_THAT(Events().size(), testing::AllOf(testing::Gt(0), testing::Le(2 * 30)));
}

TEST_F(WalkingTest, APatrolCanStandAtEachPoint) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(20)}));
  Add("guard", {0, 0, 0});
  ASSERT_OK(sim_.Apply({Navigate{
      .entity = "guard", .patrol = {{2, 0, 0}, {0, 0, 0}}, .speed = 2, .wait_seconds = 3}}));
  Run(1.1);
  Run(2.8, [&] { EXPECT_EQ(sim_.PositionOf("guard"), glm::dvec3(2, 0, 0)); });
  Run(1.3);
  EXPECT_EQ(sim_.PositionOf("guard"), glm::dvec3(0));
  EXPECT_THAT(Events(), ElementsAre(NavEvent{"guard"}, NavEvent{"guard"}));
}

TEST_F(WalkingTest, AFollowerKeepsItsDistanceWithoutStoppingAndSaysWhenItsTargetIsGone) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(40), WallAt(-5, -3, 3)}));
  Add("dog", {-10, 0, 0});
  ASSERT_OK(sim_.Apply({Spawn{.name = "master"}, MoveTo{"master", {25, 0, 0}, 1},
                        Navigate{.entity = "dog", .follow = "master", .speed = 3}}));
  Run(12);
  glm::dvec3 last = sim_.PositionOf("dog");
  Run(10, [&] {
    EXPECT_NEAR(glm::distance(sim_.PositionOf("master"), sim_.PositionOf("dog")), 1.5, 0.2);
    EXPECT_NEAR(
        glm::distance(std::exchange(last, sim_.PositionOf("dog")), sim_.PositionOf("dog")) * 30, 1,
        0.2);
  });
  Run(5);
  EXPECT_EQ(Run(2), 0);
  EXPECT_NEAR(sim_.PositionOf("dog").x, 23.5, 0.3);
  ASSERT_OK(sim_.Apply({Despawn{"master"}}));
  Run(1);
  EXPECT_THAT(Events(), ElementsAre(NavEvent{"dog"}, NavEvent{"master"},
                                    NavEvent{"dog", RouteFailure::kTargetGone}));
}

TEST_F(WalkingTest, SteeringSlidesAlongAWallAndGoesOnBeyondItsEnd) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(30), WallAt(3, -10, 8)}));
  Add("ada", {0, 0, 0});
  ASSERT_OK(sim_.Apply({Steer{"ada", {2, 7, 2}}}));
  Run(1);
  EXPECT_THAT(sim_.PositionOf("ada"), IsNear(glm::dvec3(2, 0, 2), 1e-9));
  Run(2);
  EXPECT_THAT(sim_.PositionOf("ada"), IsNear(glm::dvec3(2.35, 0, 6), 0.15));
  Run(3);
  EXPECT_THAT(sim_.PositionOf("ada"), IsNear(glm::dvec3(6.2, 0, 12), 0.6));
  Run(20);  // Into the floor's corner.
  EXPECT_THAT(sim_.PositionOf("ada"), IsNear(glm::dvec3(29.6, 0, 29.6), 0.3));
  EXPECT_EQ(Run(2), 0);
  EXPECT_THAT(Events(), IsEmpty());
}

TEST_F(WalkingTest, RepeatingASteerChangesNothingAndZeroStops) {
  ASSERT_OK(sim_.Apply({Spawn{.name = "ada"}, Steer{"ada", {3, 0, 0}}}));
  EXPECT_EQ(Run(1, [&] { ASSERT_OK(sim_.Apply({Steer{"ada", {3, 0, 0}}})); }), 1);
  ASSERT_OK(sim_.Apply({Steer{"ada", {0, 0, 0}}}));
  Run(1);
  EXPECT_THAT(sim_.PositionOf("ada"), IsNear(glm::dvec3(3, 0, 0), 1e-9));
}

TEST_F(WalkingTest, AnyOtherMoveEndsTheWalkWhereItHasGot) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(30)}));
  Add("guard", {0, 0, 0});
  Go("guard", {20, 0, 0});
  Run(1);
  ASSERT_OK(sim_.Apply({SetTransform{"guard", {.position = glm::dvec3(0, 0, 5)}}}));
  Run(1);
  EXPECT_EQ(sim_.PositionOf("guard"), glm::dvec3(0, 0, 5));
  EXPECT_EQ(sim_.navigator().agent_count(), 0);
  Go("guard", {20, 0, 5});
  Run(1);
  ASSERT_OK(sim_.Apply({MoveTo{"guard", {2, 0, 7}, 2}}));
  Run(2);
  EXPECT_THAT(Events(), ElementsAre(NavEvent{"guard"}));
}

TEST_F(WalkingTest, RefusesCommandsThatMakeNoSense) {
  ASSERT_OK(sim_.Apply({Spawn{.name = "cart"}, Spawn{.name = "rider", .parent = "cart"}}));
  const glm::dvec3 goal(1);
  EXPECT_THAT(sim_.Apply({Navigate{.entity = "cart"}}),
              FailsWith("INVALID_COMMAND", "one of position"));
  EXPECT_THAT(sim_.Apply({Navigate{.entity = "rider", .position = goal}}),
              FailsWith("NOT_A_ROOT", "rider"));
  EXPECT_THAT(sim_.Apply({Navigate{.entity = "cart", .follow = "cat"}}),
              FailsWith("ENTITY_NOT_FOUND", "follow"));
  EXPECT_THAT(sim_.Apply({Navigate{.entity = "cart", .patrol = {goal}}}),
              FailsWith("INVALID_COMMAND", "patrol"));
  EXPECT_THAT(sim_.Apply({Navigate{.entity = "cart", .position = goal, .speed = 0}}),
              FailsWith("INVALID_NUMBER", "speed"));
  EXPECT_THAT(sim_.Apply({Steer{"cart", {NAN, 0, 0}}}), FailsWith("INVALID_NUMBER", "velocity"));
  sim_.Step();
  EXPECT_EQ(sim_.navigator().agent_count(), 0);
}

TEST_F(WalkingTest, AScatterLandsOnTheGroundOutsideWallsAndWanders) {
  ASSERT_OK(sim_.AddBlocks(
      {BlockBetween({-20, 0, -20}, {20, 5, 20}), BlockBetween({-4, 5, -4}, {4, 9, 4})}));
  Scatter scatter{
      .entity = {.name = "stone"}, .count = 20, .area = Sphere{{0, 5.5, 0}, 10}, .on_ground = true};
  ASSERT_OK(sim_.Apply({scatter}));
  scatter.entity.name = "walker";
  scatter.seed = 1;
  scatter.wander.emplace();
  ASSERT_OK(sim_.Apply({scatter}));
  for (int i = 0; i < 20; ++i) {
    names_.push_back("stone-" + std::to_string(i));
    names_.push_back("walker-" + std::to_string(i));
  }
  Run(20);
  for (const std::string& name : names_) EXPECT_EQ(sim_.PositionOf(name).y, 5) << name;
  EXPECT_EQ(sim_.navigator().agent_count(), 20);
  EXPECT_GE(sim_.world().moving_count(), 18);
  EXPECT_THAT(Events(), IsEmpty());
}

TEST(Planning, ALongSearchLetsShortOnesGoFirstAndNoTickBuildsATile) {
  World world;
  std::deque<absl::AnyInvocable<void()>> jobs;
  nav::Navigator navigator(world,
                           [&](absl::AnyInvocable<void()> job) { jobs.push_back(std::move(job)); });
  const Block road = BlockBetween({-5, -1, -2}, {500, 0, 2});
  const std::vector<Command> commands = {
      Spawn{.name = "road",
            .model = "cube",
            .transform = {road.position, {}, road.scale},
            .traits = {.solid = true}},
      Spawn{.name = "far", .transform = {.position = glm::dvec3(0, 0, 1)}},
      Spawn{.name = "near"},
      Spawn{.name = "ada", .transform = {.position = glm::dvec3(0, 0, -1)}},
      Navigate{.entity = "far", .position = glm::dvec3(490, 0, 1)},
      Navigate{.entity = "near", .position = glm::dvec3(4, 0, 0)},
      Steer{"ada", {-1, 0, 0}}};
  ASSERT_OK(world.Apply(commands,
                        [](std::string_view) { return absl::StatusOr<ModelRef>(CubeModel()); }));

  std::vector<std::string> started;
  for (int tick = 0; tick < 10; ++tick) {
    std::vector<EntityId> touched;
    const size_t tiles = navigator.Mesh()->tile_count();
    navigator.BeforeAdvance(nav::Navigator::Pacing::kRealTime, touched);
    world.Advance();
    navigator.AfterAdvance(nav::Navigator::Pacing::kRealTime, touched);
    EXPECT_EQ(navigator.Mesh()->tile_count(), tiles);
    for (const char* const name : {"far", "near", "ada"}) {
      if (world.IsMoving(world.entities().SlotOf(name)) && std::ranges::count(started, name) == 0)
        started.emplace_back(name);
    }
    if (jobs.empty()) continue;
    jobs.front()();
    jobs.pop_front();
  }
  EXPECT_THAT(started, ElementsAre("ada", "near", "far"));
}

TEST(Planning, ANewGoalDoesNotTakeAnAgentThroughADoorThatHasClosed) {
  World world;
  bool planning_stalls = false;
  nav::Navigator navigator(world, [&](absl::AnyInvocable<void()> job) {
    if (!planning_stalls) job();
  });
  const auto apply = [&](const std::vector<Command>& commands) {
    const auto cube = [](std::string_view) { return absl::StatusOr<ModelRef>(CubeModel()); };
    return world.Apply(commands, cube).status();
  };
  const auto solid = [](const std::string& name, const Block& block) {
    return Spawn{.name = name,
                 .model = "cube",
                 .transform = {block.position, {}, block.scale},
                 .traits = {.solid = true}};
  };
  const auto tick = [&] {
    std::vector<EntityId> touched;
    navigator.BeforeAdvance(nav::Navigator::Pacing::kRealTime, touched);
    world.Advance();
    navigator.AfterAdvance(nav::Navigator::Pacing::kRealTime, touched);
  };
  ASSERT_OK(apply({solid("floor", FloorOf(12)), Spawn{.name = "guard"},
                   Navigate{.entity = "guard", .position = glm::dvec3(10, 0, 0), .speed = 4}}));
  for (int i = 0; i < 5; ++i) tick();

  planning_stalls = true;
  ASSERT_OK(apply({solid("door", WallAt(5, -12, 12))}));
  tick();
  ASSERT_OK(apply({Navigate{.entity = "guard", .position = glm::dvec3(10, 0, 1), .speed = 4}}));
  for (int i = 0; i < 90; ++i) tick();
  const Entity& guard = world.entity(world.entities().SlotOf("guard"));
  EXPECT_NEAR(guard.placement.At(world.time()).position.x, 3.8, 0.7);
}

TEST_F(WalkingTest, AStraightWalkStopsAtAWall) {
  EXPECT_EQ(sim_.navigator().Walk({0, 0, 0}, {9, 9, 9}), glm::dvec3(9));
  ASSERT_OK(sim_.AddBlocks({FloorOf(30), WallAt(3, -10, 10)}));
  EXPECT_THAT(sim_.navigator().Walk({0, 0, 0}, {9, 9, 0}), IsNear(glm::dvec3(2.35, 0, 0), 0.1));
  EXPECT_EQ(sim_.navigator().Walk({0, 0, 0}, {-9, 9, 0}), glm::dvec3(-9, 0, 0));
}

}  // namespace
}  // namespace orrery
