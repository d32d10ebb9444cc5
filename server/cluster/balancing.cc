#include "server/cluster/balancing.h"

#include <algorithm>
#include <cmath>

namespace orrery::server {
namespace {

using Lease = ClusterState::Lease;

// A pod keeps its worlds unless the lightest pod's load is lower than its own by this fraction.
constexpr double kToleratedGap = 0.2;
// A world stays if its load is over this fraction of the gap between two pods, because moving it
// would hardly narrow the gap.
constexpr double kLargestMove = 0.7;

double WeightOf(const Lease* lease) { return std::max(lease->load, kIdleLoad); }

std::vector<const Lease*> LeasesOf(const ClusterState& state, PodId owner) {
  std::vector<const Lease*> leases;
  for (const auto& [name, lease] : state.leases) {
    if (lease.owner == owner) leases.push_back(&lease);
  }
  return leases;
}

auto& Lightest(std::map<PodId, double>& loads) {
  return *std::ranges::min_element(loads, {}, [](const auto& pod) { return pod.second; });
}

}  // namespace

std::map<PodId, double> PodLoads(const ClusterState& state) {
  std::map<PodId, double> loads;
  for (const auto& [id, pod] : state.pods) {
    if (pod.open && !pod.expired) loads[id] = 0;
  }
  for (const auto& [name, lease] : state.leases) {
    if (loads.contains(lease.owner)) loads[lease.owner] += WeightOf(&lease);
  }
  return loads;
}

std::map<std::string, PodId> AssignUnownedWorlds(const ClusterState& state) {
  std::map<PodId, double> loads = PodLoads(state);
  if (loads.empty()) return {};
  std::vector<const Lease*> unowned = LeasesOf(state, kNoPod);
  std::ranges::stable_sort(unowned, std::greater(), WeightOf);

  std::map<std::string, PodId> assignments;
  for (const Lease* lease : unowned) {
    auto& [pod, load] = Lightest(loads);
    assignments[lease->world.name] = pod;
    load += WeightOf(lease);
  }
  return assignments;
}

std::vector<std::string> WorldsToMove(const ClusterState& state, PodId pod, size_t most,
                                      absl::FunctionRef<bool(const std::string& world)> movable) {
  std::map<PodId, double> loads = PodLoads(state);
  // While worlds are on their way, the loads are about to change.
  if (!loads.contains(pod) || !LeasesOf(state, kNoPod).empty()) return {};
  std::vector<const Lease*> candidates = LeasesOf(state, pod);
  std::erase_if(candidates, [&](const Lease* lease) { return !movable(lease->world.name); });

  std::vector<std::string> moving;
  while (moving.size() < most) {
    double& lightest = Lightest(loads).second;
    const double gap = loads[pod] - lightest;
    std::erase_if(candidates,
                  [&](const Lease* lease) { return WeightOf(lease) > gap * kLargestMove; });
    if (candidates.empty() || gap < loads[pod] * kToleratedGap) break;

    const auto best = std::ranges::min_element(
        candidates, {}, [&](const Lease* lease) { return std::abs(WeightOf(lease) - gap / 2); });
    loads[pod] -= WeightOf(*best);
    lightest += WeightOf(*best);
    moving.push_back((*best)->world.name);
    candidates.erase(best);
  }
  return moving;
}

}  // namespace orrery::server
