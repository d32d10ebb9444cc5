#include "server/cluster/balancing.h"

#include <gmock/gmock.h>

#include <random>
#include <ranges>

#include "tests/support/seeds.h"

namespace orrery::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class Balancing : public testing::Test {
 protected:
  void Add(const std::string& world, PodId owner, double load) {
    state_.leases[world] = {.world = {world}, .owner = owner, .serving = true, .load = load};
  }

  std::vector<std::string> WorldsToMoveFrom(PodId pod) const {
    return WorldsToMove(state_, pod, 16,
                        [](const std::string& world) { return world != "pinned"; });
  }

  ClusterState state_{.pods = {{1, {.open = true}}, {2, {.open = true}}}};
};

TEST_F(Balancing, TheHeaviestUnownedWorldGoesToTheLightestPodThatTakesAny) {
  state_.pods[3] = {.open = false};
  state_.pods[4] = {.open = true, .expired = true};
  Add("held", 1, 0.3);
  Add("still held", 4, 0.3);
  Add("a", kNoPod, 0.1);
  Add("b", kNoPod, 0.5);
  Add("c", kNoPod, 0);
  EXPECT_THAT(AssignUnownedWorlds(state_), ElementsAre(Pair("a", 1), Pair("b", 2), Pair("c", 1)));
  state_.pods.clear();
  EXPECT_THAT(AssignUnownedWorlds(state_), IsEmpty());
}

TEST_F(Balancing, OnlyAMoveThatEvensThingsOutIsMade) {
  Add("large", 1, 1);
  EXPECT_THAT(WorldsToMoveFrom(1), IsEmpty());
  Add("pinned", 1, 0.6);
  Add("small", 1, 0.4);
  Add("other", 2, 1);
  EXPECT_THAT(WorldsToMoveFrom(1), ElementsAre("small"));
  EXPECT_THAT(WorldsToMoveFrom(2), IsEmpty());
  Add("other", 2, 1.7);
  EXPECT_THAT(WorldsToMoveFrom(1), IsEmpty());
}

TEST_F(Balancing, RebalancingComesToRestWithThePodsNearlyEven) {
  std::mt19937 random(TestSeed(1));
  for (int trial = 0; trial < 50; ++trial) {
    state_ = {};
    const PodId pods = 2 + random() % 5;
    for (PodId pod = 1; pod <= pods; ++pod) state_.pods[pod].open = true;
    for (int world = 0; world < 60; ++world) {
      Add(std::to_string(world), 1 + random() % 2,
          kIdleLoad * static_cast<double>(1 + random() % 9));
    }

    int moves = 0;
    for (int earlier = -1; std::exchange(earlier, moves) != moves;) {
      for (PodId pod = 1; pod <= pods; ++pod) {
        for (const std::string& world : WorldsToMoveFrom(pod)) state_.leases[world].owner = kNoPod;
        for (const auto& [world, owner] : AssignUnownedWorlds(state_)) {
          state_.leases[world].owner = owner;
          ASSERT_LT(++moves, 120) << "trial " << trial;
        }
      }
    }
    const std::map<PodId, double> loads = PodLoads(state_);
    const auto [lightest, heaviest] = std::ranges::minmax(loads | std::views::values);
    EXPECT_GT(lightest, 0.7 * heaviest) << "trial " << trial;
  }
}

}  // namespace
}  // namespace orrery::server
