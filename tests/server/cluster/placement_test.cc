#include "server/cluster/placement.h"

#include <gmock/gmock.h>

#include <random>
#include <ranges>

namespace orrery::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class Placement : public testing::Test {
 protected:
  void Add(const std::string& world, PodId owner, double load) {
    roster_.leases[world] = {.world = {world}, .owner = owner, .serving = true, .load = load};
  }

  std::vector<std::string> SurplusOf(PodId pod) const {
    return Surplus(roster_, pod, 16, [](const std::string& world) { return world != "pinned"; });
  }

  Roster roster_{.pods = {{1, {.open = true}}, {2, {.open = true}}}};
};

TEST_F(Placement, TheHeaviestOrphanGoesToTheLightestPodThatTakesAny) {
  roster_.pods[3] = {.open = false};
  roster_.pods[4] = {.open = true, .expired = true};
  Add("held", 1, 0.3);
  Add("still held", 4, 0.3);
  Add("a", kNoPod, 0.1);
  Add("b", kNoPod, 0.5);
  Add("c", kNoPod, 0);
  EXPECT_THAT(PlaceOrphans(roster_), ElementsAre(Pair("a", 1), Pair("b", 2), Pair("c", 1)));
  roster_.pods.clear();
  EXPECT_THAT(PlaceOrphans(roster_), IsEmpty());
}

TEST_F(Placement, OnlyAMoveThatEvensThingsOutIsMade) {
  Add("large", 1, 1);
  EXPECT_THAT(SurplusOf(1), IsEmpty());
  Add("pinned", 1, 0.6);
  Add("small", 1, 0.4);
  Add("other", 2, 1);
  EXPECT_THAT(SurplusOf(1), ElementsAre("small"));
  EXPECT_THAT(SurplusOf(2), IsEmpty());
  Add("other", 2, 1.7);
  EXPECT_THAT(SurplusOf(1), IsEmpty());
}

TEST_F(Placement, SheddingComesToRestWithThePodsNearlyEven) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 50; ++trial) {
    roster_ = {};
    const PodId pods = 2 + random() % 5;
    for (PodId pod = 1; pod <= pods; ++pod) roster_.pods[pod].open = true;
    for (int world = 0; world < 60; ++world) {
      Add(std::to_string(world), 1 + random() % 2,
          kIdleLoad * static_cast<double>(1 + random() % 9));
    }

    int moves = 0;
    for (int earlier = -1; std::exchange(earlier, moves) != moves;) {
      for (PodId pod = 1; pod <= pods; ++pod) {
        for (const std::string& world : SurplusOf(pod)) roster_.leases[world].owner = kNoPod;
        for (const auto& [world, owner] : PlaceOrphans(roster_)) {
          roster_.leases[world].owner = owner;
          ASSERT_LT(++moves, 120) << "trial " << trial;
        }
      }
    }
    const std::map<PodId, double> loads = PodLoads(roster_);
    const auto [lightest, heaviest] = std::ranges::minmax(loads | std::views::values);
    EXPECT_GT(lightest, 0.7 * heaviest) << "trial " << trial;
  }
}

}  // namespace
}  // namespace orrery::server
