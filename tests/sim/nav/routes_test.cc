#include "sim/collision/raycast.h"
#include "sim/nav/routes/planner.h"
#include "sim/nav/routes/straight_walk.h"
#include "tests/sim/nav/walking_fixture.h"
#include "tests/support/terrain.h"

namespace orrery {
namespace {

using testing::SizeIs;

nav::PlannedRoute Plan(WalkingWorld& sim, const glm::dvec3& from, const glm::dvec3& to) {
  nav::MeshQuery query(*sim.navigator().Mesh());
  return nav::PlanRoute(query, {.start = from, .goals = {to}});
}

void ExpectWalkable(const std::vector<Block>& blocks, const nav::PlannedRoute& route,
                    const glm::dvec3& goal) {
  ASSERT_EQ(route.failure, RouteFailure::kNone);
  EXPECT_THAT(route.points.back(), IsNear(goal, 1e-6));
  for (size_t i = 1; i < route.points.size(); ++i) {
    const int samples =
        1 + static_cast<int>(glm::distance(route.points[i - 1], route.points[i]) / 0.07);
    for (int sample = 0; sample <= samples; ++sample) {
      ASSERT_TRUE(StandsFree(
          blocks, glm::mix(route.points[i - 1], route.points[i], 1.0 * sample / samples)));
    }
  }
}

TEST(Routes, CrossOpenGroundInAStraightLineAndBuildOnlyTheTilesOnIt) {
  WalkingWorld sim;
  ASSERT_OK(sim.AddBlocks({FloorOf(5000)}));
  const nav::PlannedRoute route = Plan(sim, {-4000, 0, 0}, {4000, 0, 0});
  EXPECT_THAT(route.points, testing::ElementsAre(glm::dvec3(-4000, 0, 0), glm::dvec3(4000, 0, 0)));
  EXPECT_LE(sim.navigator().Mesh()->tile_count(), 8000 / 12.8 + 2);
}

TEST(Routes, GoRoundAWallByNearlyTheShortestWayAnywhereInTheWorld) {
  for (const glm::dvec3 origin : {glm::dvec3(0), glm::dvec3(6e6, 4000, -3e6)}) {
    std::vector<Block> blocks = {FloorOf(40), WallAt(0, -10, 20)};
    for (Block& block : blocks) block.position += origin;
    WalkingWorld sim;
    ASSERT_OK(sim.AddBlocks(blocks));
    const glm::dvec3 goal = origin + glm::dvec3(15, 0, 0);
    const nav::PlannedRoute route = Plan(sim, origin + glm::dvec3(-15, 0, 0), goal);
    ExpectWalkable(blocks, route, goal);
    EXPECT_NEAR(route.length(), 2 * std::hypot(14.6, 10.4) + 0.8, 0.4);
  }
}

TEST(Routes, AWalkExactlyAlongAnEdgeEndsOnItsWay) {
  std::vector<Block> blocks = {FloorOf(12)};
  for (int i = 0; i < 4; ++i) {
    blocks.push_back(WallAt(5 * i - 8, -3, 3));
    blocks.back().rotation = glm::angleAxis(0.3 + 0.7 * i, glm::dvec3(0, 1, 0));
  }
  WalkingWorld sim;
  ASSERT_OK(sim.AddBlocks(blocks));
  nav::MeshQuery query(*sim.navigator().Mesh());
  int walks = 0;
  for (const nav::TileKey& key : {nav::TileKey{-1, -1}, {-1, 0}, {0, -1}, {0, 0}}) {
    for (const nav::NavPolygon& polygon : query.TileAt(key).polygons) {
      for (int edge = 0; edge < polygon.count; ++edge) {
        const glm::dvec2 along = polygon.EndOf(edge) - polygon.corners[edge];
        for (int step = -40; step <= 40; ++step, ++walks) {
          const glm::dvec2 start = polygon.corners[edge] + along * (std::abs(step) / 41.0);
          const glm::dvec2 goal = start + along * (step < 0 ? -2.0 : 2.0);
          nav::Polyline points;
          const nav::GroundPoint from{&polygon, nav::AtHeight(start, 0)};
          const glm::dvec2 end = nav::WalkStraight(query, from, goal, points).end.planar();
          ASSERT_LE(glm::distance(start, end) + glm::distance(end, goal),
                    glm::distance(start, goal) + 1e-9);
        }
      }
    }
  }
  EXPECT_GT(walks, 5000);
}

TEST(Routes, FitThroughADoorOfOneMetreButNotOfSeventyCentimetres) {
  for (const double middle : {0.0, 0.03, 0.06, 6.4}) {
    for (const double width : {1.0, 0.7}) {
      WalkingWorld sim;
      ASSERT_OK(sim.AddBlocks(
          {FloorOf(10), WallAt(0, -10, middle - width / 2), WallAt(0, middle + width / 2, 10)}));
      const nav::PlannedRoute route = Plan(sim, {-5, 0, 3}, {5, 0, -4});
      if (width == 1) {
        ExpectWalkable(sim.blocks(), route, {5, 0, -4});
      } else {
        EXPECT_EQ(route.failure, RouteFailure::kUnreachable);
        EXPECT_THAT(route.points.back(), IsNear(glm::dvec3(-0.7, 0, -4), 0.2));
      }
    }
  }
}

TEST(Routes, ClimbStairsAndRampsAndTellABridgeFromTheGroundUnderIt) {
  std::vector<Block> blocks = {FloorOf(30), BlockBetween({-5, 2.8, -1.5}, {5, 3, 1.5}),
                               RampBetween({13, 0, 0}, {5, 3, 0}, 3)};
  for (int step = 1; step <= 15; ++step) {
    blocks.push_back(
        BlockBetween({-9.8 + 0.3 * step, 0, -1.5}, {-9.5 + 0.3 * step, 0.2 * step, 1.5}));
  }
  WalkingWorld sim;
  ASSERT_OK(sim.AddBlocks(blocks));
  ExpectWalkable(blocks, Plan(sim, {-15, 0, 0}, {0, 3, 0}), {0, 3, 0});
  ExpectWalkable(blocks, Plan(sim, {15, 0, 4}, {0, 3, 0}), {0, 3, 0});
  const nav::PlannedRoute down = Plan(sim, {0, 3, 0}, {0, 0, 0});
  ExpectWalkable(blocks, down, {0, 0, 0});
  EXPECT_GT(down.length(), 15);
  EXPECT_THAT(Plan(sim, {0, 0, -8}, {0, 0, 8}).points, SizeIs(2));
}

TEST(Routes, KeepToTheWorldsSlopeClimbAndHeight) {
  const auto reaches = [](const NavigationSettings& settings, const std::vector<Block>& blocks,
                          const glm::dvec3& goal) {
    WalkingWorld sim({.navigation = settings});
    EXPECT_OK(sim.AddBlocks(blocks));
    return Plan(sim, {-4, 0, 0}, goal).failure == RouteFailure::kNone;
  };
  const std::vector<Block> slope = {FloorOf(6), RampBetween({0, 0, 0}, {2, 2.5, 0}, 3),
                                    BlockBetween({2, 0, -2}, {5, 2.5, 2})};
  EXPECT_FALSE(reaches({}, slope, {3.5, 2.5, 0}));
  EXPECT_TRUE(reaches({.max_slope_degrees = 55}, slope, {3.5, 2.5, 0}));
  const std::vector<Block> step = {FloorOf(6), BlockBetween({0, 0, -6}, {6, 0.4, 6})};
  EXPECT_TRUE(reaches({}, step, {3, 0.4, 0}));
  EXPECT_FALSE(reaches({.max_climb = 0.3}, step, {3, 0.4, 0}));
  const std::vector<Block> beam = {FloorOf(6), BlockBetween({0, 1.5, -7}, {1, 2, 7})};
  EXPECT_FALSE(reaches({}, beam, {4, 0, 0}));
  EXPECT_TRUE(reaches({.agent_height = 1.4}, beam, {4, 0, 0}));
}

TEST(Routes, LieOnATerrainsTriangles) {
  WalkingWorld sim;
  sim.UseModel(
      std::make_shared<const NamedModel>(NamedModel{.name = "hills", .model = TerrainModel(40)}));
  ASSERT_OK(sim.Apply({Spawn{.name = "hills",
                             .model = "hills",
                             .transform = {.scale = glm::dvec3(1, 0.3, 1)},
                             .traits = {.solid = true}}}));
  const nav::PlannedRoute route = Plan(sim, {-17, 0, -12.3}, {16, 0, 15.1});
  ASSERT_EQ(route.failure, RouteFailure::kNone);
  for (size_t i = 1; i < route.points.size(); ++i) {
    const glm::dvec3 middle = (route.points[i - 1] + route.points[i]) / 2.0;
    const std::vector<RayHit> hits =
        Raycast(sim.world(), {middle + glm::dvec3(0, 9, 0), {0, -1, 0}}, {.triangles = true});
    ASSERT_THAT(hits, SizeIs(1));
    EXPECT_NEAR(middle.y, hits[0].point.y, 0.02);
  }
}

TEST(Routes, SayWhyThereIsNone) {
  WalkingWorld sim;
  EXPECT_EQ(Plan(sim, {0, 0, 0}, {1, 0, 0}).failure, RouteFailure::kNoGround);
  ASSERT_OK(sim.AddBlocks({FloorOf(20), BlockBetween({4, 0, -3}, {10, 4, 3})}));
  EXPECT_EQ(Plan(sim, {7, 0, 0}, {0, 0, 0}).failure, RouteFailure::kStartOffGround);
  EXPECT_EQ(Plan(sim, {50, 0, 0}, {0, 0, 0}).failure, RouteFailure::kStartOffGround);
  EXPECT_EQ(Plan(sim, {0, 0, 0}, {0, 0, 500}).failure, RouteFailure::kGoalOffGround);
  EXPECT_EQ(Plan(sim, {0, 0, 0}, {7, 4, 0}).failure, RouteFailure::kUnreachable);
  const nav::PlannedRoute into_block = Plan(sim, {0, 0, 0}, {6, 0, 0});
  EXPECT_EQ(into_block.failure, RouteFailure::kGoalOffGround);
  EXPECT_THAT(into_block.points.back(), IsNear(glm::dvec3(3.55, 0, 0), 0.15));
}

TEST(Routes, DoNotFloodALargeWorldForAGoalThatIsShutIn) {
  WalkingWorld sim;
  ASSERT_OK(sim.AddBlocks({FloorOf(5000), BlockBetween({4, 0, -3}, {10, 4, 3})}));
  EXPECT_EQ(Plan(sim, {0, 0, 0}, {7, 4, 0}).failure, RouteFailure::kUnreachable);
  EXPECT_LT(sim.navigator().Mesh()->tile_count(), 300);
}

TEST(Routes, StopAtTheLimitsOfASearchAndOfATile) {
  WalkingWorld wide({.limits = {.max_search_tiles = 8}});
  ASSERT_OK(wide.AddBlocks({FloorOf(5000)}));
  EXPECT_EQ(Plan(wide, {0, 0, 0}, {4000, 0, 0}).failure, RouteFailure::kLevelTooLarge);
  WalkingWorld dense({.limits = {.max_tile_triangles = 20}});
  ASSERT_OK(dense.AddBlocks({FloorOf(4), WallAt(0, -1, 1)}));
  EXPECT_EQ(Plan(dense, {-2, 0, 0}, {2, 0, 0}).failure, RouteFailure::kLevelTooLarge);
}

TEST(Routes, AreTheSameWhicheverTilesAreInMemory) {
  const std::vector<Block> blocks = {FloorOf(60), WallAt(0, -20, 20), WallAt(20, -30, 5)};
  WalkingWorld roomy;
  WalkingWorld tight({.limits = {.max_nav_tiles = 2}});
  ASSERT_OK(roomy.AddBlocks(blocks));
  ASSERT_OK(tight.AddBlocks(blocks));
  Plan(roomy, {40, 0, 30}, {-10, 0, -30});
  EXPECT_EQ(Plan(roomy, {-30, 0, 0}, {40, 0, -9}).points,
            Plan(tight, {-30, 0, 0}, {40, 0, -9}).points);
  EXPECT_LE(tight.navigator().Mesh()->tile_count(), 2);
}

TEST(NavMesh, KeepsEveryTileButThoseOfASolidThatHasChanged) {
  WalkingWorld sim;
  ASSERT_OK(sim.AddBlocks({FloorOf(60), WallAt(0, -1, 1)}));
  const auto before = sim.navigator().Mesh();
  const auto near = before->TileAt({0, 0});
  const auto far = before->TileAt({1, 0});
  ASSERT_OK(sim.Apply({Update{.entity = "block-0", .traits = {.add_tags = {"floor"}}}}));
  EXPECT_EQ(sim.navigator().Mesh(), before);
  ASSERT_OK(sim.Apply({SetTransform{"block-1", {.position = glm::dvec3(1, 1.5, 0)}}}));
  EXPECT_EQ(sim.navigator().Mesh()->BuiltTileAt({0, 0}), nullptr);
  EXPECT_EQ(sim.navigator().Mesh()->BuiltTileAt({1, 0}), far);
}

}  // namespace
}  // namespace orrery
