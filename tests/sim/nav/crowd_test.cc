#include "sim/nav/avoidance/crowd.h"

#include "sim/base/random.h"
#include "sim/nav/avoidance/velocity_region.h"
#include "tests/sim/nav/walking_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

class CrowdTest : public WalkingTest {
 protected:
  // Runs until all have arrived, and returns the least distance that was ever between two.
  double RunUntilAllArrive(double max_seconds) {
    double least = 1e9;
    while (Events().size() < names_.size() && sim_.world().time() < max_seconds && !HasFailure()) {
      Run(1, [&] { least = std::min(least, LeastDistance()); });
    }
    EXPECT_THAT(Events(), testing::SizeIs(names_.size()));
    EXPECT_THAT(Events(), testing::Each(testing::Field(&NavEvent::failure, RouteFailure::kNone)));
    return least;
  }

  double LeastDistance() {
    std::vector<glm::dvec3> positions;
    double least = 1e9;
    for (const std::string& name : names_) {
      const glm::dvec3 position = sim_.PositionOf(name);
      for (const glm::dvec3& other : positions)
        least = std::min(least, glm::distance(position, other));
      positions.push_back(position);
    }
    return least;
  }

  void Send(const glm::dvec3& start, const glm::dvec3& goal, double speed = 1.4) {
    Add(std::to_string(names_.size()), start);
    Go(names_.back(), goal, speed);
  }

  void ExpectAllComeToRest() {
    Run(10);
    const uint64_t turns = sim_.navigator().turn_count();
    EXPECT_EQ(Run(2), 0);
    EXPECT_EQ(sim_.navigator().turn_count(), turns);
    EXPECT_EQ(sim_.world().moving_count(), 0);
  }
};

constexpr double kTouching = 0.7;

TEST_F(CrowdTest, WalkersWithRoomBetweenThemTakeFewerTurns) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(30)}));
  Send({-20, 0, 0}, {20, 0, 0});
  Send({-20, 0, 2.5}, {20, 0, 2.5});
  Run(1);
  const uint64_t turns = sim_.navigator().turn_count();
  EXPECT_EQ(Run(9), 0);
  EXPECT_EQ(sim_.navigator().turn_count() - turns, 2 * 30);
}

TEST(Crowd, FindsTheNearestOnTheSameFloor) {
  constexpr double kNow = 0.1;
  Random random(TestSeed(2));
  nav::Crowd crowd({});
  std::vector<nav::CrowdMember> members(300);
  for (uint32_t i = 0; i < members.size(); ++i) {
    members[i] = {.position = {random.Between(-10, 10), random.Between(-10, 10)},
                  .height = random.Chance(0.2) ? 3.F : 0.F};
    crowd.Put(i, members[i]);
  }
  for (uint32_t i = 0; i < members.size(); ++i) {
    const auto range = static_cast<float>(random.Between(0.5, 3));
    const auto distance_to = [&](uint32_t other) {
      return glm::distance(members[other].position, members[i].position);
    };
    std::vector<uint32_t> expected;
    for (uint32_t other = 0; other < members.size(); ++other) {
      if (other != i && members[other].height == members[i].height && distance_to(other) < range) {
        expected.push_back(other);
      }
    }
    std::ranges::sort(expected, {}, distance_to);
    expected.resize(std::min(expected.size(), nav::Surroundings::kMaxNeighbors));

    const nav::Surroundings around =
        crowd.Around(i, nav::AtHeight(members[i].position, members[i].height), kNow, range);
    std::vector<uint32_t> found;
    found.reserve(around.neighbors.size());
    for (const nav::Neighbor& neighbor : around.neighbors) found.push_back(neighbor.index);
    EXPECT_EQ(found, expected) << i;
  }
}

TEST(VelocityRegion, FindsWhatASearchOfTheDiscFinds) {
  Random random(TestSeed(1));
  for (int round = 0; round < 200; ++round) {
    const glm::vec2 wish(random.Between(-0.7, 0.7), random.Between(-0.7, 0.7));
    nav::VelocityRegion region(wish, 1);
    std::vector<nav::HalfPlane> kept;
    const auto admitted = [&](const glm::vec2& at) {
      return glm::length(at) <= 1.0001F &&
             std::ranges::all_of(kept, [&](const auto& plane) { return plane.Admits(at); });
    };
    for (int cut = 0; cut < 5; ++cut) {
      const double angle = random.Between(0, 6.3);
      const nav::HalfPlane plane{{std::cos(angle), std::sin(angle)},
                                 static_cast<float>(random.Between(-1, 0.5))};
      if (region.Cut(plane)) kept.push_back(plane);
    }
    ASSERT_TRUE(admitted(region.best()));
    for (int sample = 0; sample < 500; ++sample) {
      const glm::vec2 other(random.Between(-1, 1), random.Between(-1, 1));
      ASSERT_FALSE(admitted(other) &&
                   glm::distance(other, wish) < glm::distance(region.best(), wish) - 1e-3F);
    }
  }
}

TEST_F(CrowdTest, TwoPassHeadOnAtAWalkAndAtARun) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(60)}));
  Send({-10, 0, 0}, {10, 0, 0});
  Send({10, 0, 0}, {-10, 0, 0});
  Send({-40, 0, 30}, {40, 0, 30}, 5);
  Send({40, 0, 30}, {-40, 0, 30}, 5);
  EXPECT_GT(RunUntilAllArrive(17), kTouching);
  EXPECT_THAT(sim_.PositionOf("0"), IsNear(glm::dvec3(10, 0, 0), 1e-6));
}

TEST_F(CrowdTest, ThoseThatDoNotAvoidWalkThroughEachOther) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(30)}));
  Add("a", {-3, 0, 0});
  Add("b", {3, 0, 0});
  ASSERT_OK(sim_.Apply({Navigate{.entity = "a", .position = glm::dvec3(3, 0, 0), .avoid = false},
                        Navigate{.entity = "b", .position = glm::dvec3(-3, 0, 0)}}));
  EXPECT_LT(RunUntilAllArrive(7), 0.05);
}

TEST_F(CrowdTest, AWalkerGoesRoundOneThatStandsAndLeavesItThere) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(30)}));
  Send({0, 0, 0}, {0, 0, 0});
  Send({-9, 0, 0}, {9, 0, 0});
  Run(15, [&] { EXPECT_EQ(sim_.PositionOf("0"), glm::dvec3(0)); });
  EXPECT_GT(RunUntilAllArrive(15), kTouching);
}

TEST_F(CrowdTest, ACircleCrossesItsMiddle) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(30)}));
  for (int i = 0; i < 40; ++i) {
    const double angle = glm::radians(9.0 * i);
    const glm::dvec3 start(10 * std::sin(angle), 0, 10 * std::cos(angle));
    Send(start, -start);
  }
  EXPECT_GT(RunUntilAllArrive(45), kTouching);
  ExpectAllComeToRest();
}

TEST_F(CrowdTest, ManyWithOneGoalGatherRoundItAndRest) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(30)}));
  for (int i = 0; i < 30; ++i) Send({-10 - i % 5 * 1.5, 0, std::floor(i / 5.0) * 1.5}, {5, 0, 0});
  EXPECT_GT(RunUntilAllArrive(40), kTouching);
  ExpectAllComeToRest();
  for (const std::string& name : names_)
    EXPECT_THAT(sim_.PositionOf(name), IsNear(glm::dvec3(5, 0, 0), 4));
}

TEST_F(CrowdTest, ManyThatAreShutOutGatherAtTheWallAndRest) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(15), WallAt(0, -16, 16)}));
  for (int i = 0; i < 12; ++i) Send({-8 - i % 3 * 1.5, 0, std::floor(i / 3.0) * 1.5}, {5, 0, 0});
  Run(20, [&] { EXPECT_GT(LeastDistance(), kTouching); });
  ExpectAllComeToRest();
  EXPECT_THAT(Events(), testing::SizeIs(12));
}

// The parameter varies where they meet, and so how the one that yields leaves the corridor.
class CorridorTest : public CrowdTest, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(, CorridorTest, testing::Range(0, 40, 5));

TEST_P(CorridorTest, TwoTakeTurnsInOneThatFitsOne) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(15), BlockBetween({-3, 0, -15}, {3, 3, -0.6}),
                            BlockBetween({-3, 0, 0.6}, {3, 3, 15})}));
  Send({-8 - 0.037 * GetParam(), 0, 0}, {8, 0, 0});
  Send({8, 0, 0}, {-8, 0, 0});
  EXPECT_GT(RunUntilAllArrive(25), kTouching);
}

TEST_F(CrowdTest, TwoGroupsPassEachOtherInADoorway) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(15), WallAt(0, -15, -0.7), WallAt(0, 0.7, 15)}));
  for (int i = 0; i < 24; ++i) {
    const double side = i % 2 == 0 ? 1 : -1;
    const glm::dvec3 start(side * (4 + std::floor(i / 8.0) * 1.5), 0, i / 2 % 4 * 1.5 - 2);
    Send(start, start - glm::dvec3(side * 15, 0, 0));
  }
  EXPECT_GT(RunUntilAllArrive(90), kTouching);
  ExpectAllComeToRest();
}

TEST_F(CrowdTest, OneThatStandsInADoorwayMakesRoomAndGoesBack) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(15), WallAt(0, -15, -0.6), WallAt(0, 0.6, 15)}));
  Send({0, 0, 0}, {0, 0, 0});
  Send({-5, 0, 0}, {5, 0, 0});
  EXPECT_GT(RunUntilAllArrive(15), kTouching);
  ExpectAllComeToRest();
  EXPECT_THAT(sim_.PositionOf("0"), IsNear(glm::dvec3(0), 1e-6));
}

TEST_F(CrowdTest, APlayerInADoorwayIsNeverMovedAndIsSqueezedPast) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(15), WallAt(0, -15, -0.6), WallAt(0, 0.6, 15)}));
  ASSERT_OK(sim_.Apply({Spawn{.name = "ada"}, Steer{"ada", {0, 0, 0}}}));
  Send({-5, 0, 0}, {5, 0, 0});
  RunUntilAllArrive(30);
  EXPECT_EQ(sim_.PositionOf("ada"), glm::dvec3(0));
}

TEST_F(CrowdTest, NoGroupThatStandsStillTrapsAWalker) {
  Random random(TestSeed(1));
  ASSERT_OK(sim_.AddBlocks({FloorOf(200)}));
  for (int lane = 0; lane < 36; ++lane) {
    const glm::dvec3 middle(0, 0, 10 * lane - 180);
    const double radius = random.Between(0.6, 1.1);
    const double first = random.Between(0, 6.3);
    for (int i = 0, count = 3 + lane % 3; i < count; ++i) {
      const double angle = first + 6.28 * i / count;
      const glm::dvec3 place = middle + radius * glm::dvec3(std::sin(angle), 0, std::cos(angle));
      const std::string name = std::to_string(lane) + "-" + std::to_string(i);
      ASSERT_OK(sim_.Apply({Spawn{.name = name, .transform = {.position = place}},
                            Navigate{.entity = name, .stop = true}}));
    }
    Send(middle - glm::dvec3(4, 0, 0), middle + glm::dvec3(4, 0, 0), random.Between(1, 2));
  }
  RunUntilAllArrive(45);
}

TEST_F(CrowdTest, AHeapOfAgentsSpawnedAtOnePointSpreadsOut) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(40)}));
  for (int i = 0; i < 30; ++i) Send({0, 0, 0}, {20, 0, 1.2 * i - 18});
  Run(8);
  EXPECT_GT(LeastDistance(), kTouching);
  RunUntilAllArrive(40);
}

TEST_F(CrowdTest, AgentsFarFromEachOtherTakeHardlyAnyTurns) {
  ASSERT_OK(sim_.AddBlocks({FloorOf(500)}));
  for (int i = 0; i < 20; ++i) Send({-100, 0, 15.0 * i}, {100, 0, 15.0 * i});
  EXPECT_EQ(Run(60), 20);
  EXPECT_LE(sim_.navigator().turn_count(), 20 * 5);
}

}  // namespace
}  // namespace orrery
