// Whatever agents are told, on levels that a seed makes.

#include "sim/base/random.h"
#include "sim/nav/routes/planner.h"
#include "tests/sim/nav/generate_level.h"
#include "tests/sim/nav/walking_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

constexpr double kTopSpeed = 4;
constexpr int kLevelAgents = 16;

class GeneratedLevel {
 public:
  GeneratedLevel(uint64_t seed, int threads) : random_(seed), sim_({}, threads) {
    EXPECT_OK(sim_.AddBlocks(GenerateLevel(random_)));
    for (int i = 0; i < kLevelAgents; ++i) {
      positions_.push_back(OnGround());
      EXPECT_OK(
          sim_.Apply({Spawn{.name = std::to_string(i), .transform = {.position = positions_[i]}}}));
    }
  }

  WalkingWorld& sim() { return sim_; }
  const std::vector<glm::dvec3>& positions() const { return positions_; }

  // Some ticks are skipped.
  void Play(int strides, nav::Navigator::Pacing pacing) {
    for (int stride = 0; stride < strides && !testing::Test::HasFailure(); ++stride) {
      if (random_.Chance(0.15)) Command(std::to_string(random_.Below(kLevelAgents)));
      StepAndCheck(random_.Chance(0.03) ? 2 + random_.Below(40) : 1, pacing);
    }
  }

  // Sends each to a free place that it can reach.
  void ExpectReachableGoalsAreReached() {
    const uint64_t first_event = sim_.world().events().end();
    std::vector<glm::dvec3> goals;
    for (int i = 0; i < kLevelAgents; ++i) {
      glm::dvec3 goal = positions_[i];
      for (int tries = 0; tries < 20; ++tries) {
        nav::MeshQuery query(*sim_.navigator().Mesh());
        const glm::dvec3 candidate = OnGround();
        const auto is_near = [&](const glm::dvec3& other) {
          return glm::distance(other, candidate) < 1;
        };
        if (std::ranges::any_of(goals, is_near)) continue;
        if (nav::PlanRoute(query, {positions_[i], {candidate}}).failure == RouteFailure::kNone)
          goal = candidate;
        if (goal == candidate) break;
      }
      goals.push_back(goal);
      ASSERT_OK(sim_.Apply({Navigate{.entity = std::to_string(i), .position = goal, .speed = 3}}));
    }
    const EventLog& events = sim_.world().events();
    for (int tick = 0; tick < 30 * 90 && events.end() < first_event + kLevelAgents; ++tick) {
      const uint64_t seen = events.end();
      StepAndCheck(1, nav::Navigator::Pacing::kStepped);
      for (uint64_t number = seen; number < events.end(); ++number) {
        const int agent = std::stoi(std::string(events[number].entity));
        EXPECT_EQ(events[number].failure, RouteFailure::kNone) << agent;
        EXPECT_THAT(positions_[agent], IsNear(goals[agent], 1.8)) << agent;
      }
      if (testing::Test::HasFailure()) return;
    }
    EXPECT_EQ(events.end(), first_event + kLevelAgents);
  }

 private:
  glm::dvec3 Anywhere() {
    return {random_.Between(-18, 18), random_.Chance(0.2) ? 2.8 : 0, random_.Between(-18, 18)};
  }

  glm::dvec3 OnGround() {
    for (nav::MeshQuery query(*sim_.navigator().Mesh());;) {
      if (const auto ground = query.Locate(Anywhere())) return ground->position;
    }
  }

  void Command(const std::string& name) {
    const double speed = random_.Between(0.5, kTopSpeed);
    const double angle = random_.Between(0, 6.3);
    const std::string other = std::to_string((std::stoi(name) + 1) % kLevelAgents);
    const std::array<orrery::Command, 6> commands = {
        Steer{name, glm::dvec3(std::sin(angle), 0, std::cos(angle)) * speed},
        Steer{name, {speed, 0, 0}},
        Navigate{.entity = name, .position = Anywhere(), .speed = speed},
        Navigate{.entity = name, .follow = other, .speed = speed},
        Navigate{.entity = name, .patrol = {OnGround(), OnGround(), OnGround()}, .speed = speed},
        Navigate{.entity = name, .stop = true}};
    ASSERT_OK(sim_.Apply({commands[random_.Below(commands.size())]}));
  }

  void StepAndCheck(uint64_t ticks, nav::Navigator::Pacing pacing) {
    sim_.Step(ticks, pacing);
    for (int i = 0; i < kLevelAgents; ++i) {
      const glm::dvec3 now = sim_.PositionOf(std::to_string(i));
      const glm::dvec3 before = std::exchange(positions_[i], now);
      ASSERT_TRUE(StandsFree(sim_.blocks(), now)) << i << " at " << sim_.world().time();
      ASSERT_LE(glm::distance(before, now), kTopSpeed * static_cast<double>(ticks) / 30 + 1e-6)
          << i << " at " << sim_.world().time() << ", " << testing::PrintToString(now);
    }
  }

  Random random_;
  WalkingWorld sim_;
  std::vector<glm::dvec3> positions_;
};

TEST(GeneratedLevels, NoAgentEntersAWallLeavesTheGroundOrOutrunsItsSpeedAndAllGoalsAreReached) {
  for (uint64_t seed = 1; seed <= 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(TestSeed(seed));
    GeneratedLevel level(TestSeed(seed), 1);
    level.Play(
        900, seed % 2 == 0 ? nav::Navigator::Pacing::kStepped : nav::Navigator::Pacing::kRealTime);
    if (!HasFailure()) level.ExpectReachableGoalsAreReached();
    EXPECT_OK(level.sim().world().Validate());
  }
}

TEST(GeneratedLevels, OneSeedGivesOneOutcomeAtAnyNumberOfThreads) {
  GeneratedLevel serial(TestSeed(20), 1);
  GeneratedLevel parallel(TestSeed(20), 3);
  serial.Play(600, nav::Navigator::Pacing::kStepped);
  parallel.Play(600, nav::Navigator::Pacing::kStepped);
  EXPECT_EQ(serial.positions(), parallel.positions());
  EXPECT_EQ(NavEventsOf(serial.sim().world()), NavEventsOf(parallel.sim().world()));

  // Enough agents for their turns to be shared out.
  WalkingWorld one({}, 1);
  WalkingWorld three({}, 3);
  for (WalkingWorld* sim : {&one, &three}) {
    ASSERT_OK(sim->Start(CrowdScenario::Bottlenecks(600), 1.4));
    for (int tick = 0; tick < 200; ++tick) sim->Step();
  }
  for (int i = 0; i < 600; ++i)
    ASSERT_EQ(one.TransformOf(std::to_string(i)), three.TransformOf(std::to_string(i)));
}

}  // namespace
}  // namespace orrery
