#include "server/cluster/placement.h"

#include <algorithm>
#include <cmath>

namespace orrery::server {
namespace {

using Lease = Roster::Lease;

// The lightest pod is let off with this much less than the pod that might shed.
constexpr double kToleratedGap = 0.2;
// A world of this much of the gap between two pods would not narrow it enough by moving.
constexpr double kLargestMove = 0.7;

double WeightOf(const Lease* lease) { return std::max(lease->load, kIdleLoad); }

std::vector<const Lease*> LeasesOf(const Roster& roster, PodId owner) {
  std::vector<const Lease*> leases;
  for (const auto& [name, lease] : roster.leases) {
    if (lease.owner == owner) leases.push_back(&lease);
  }
  return leases;
}

auto& Lightest(std::map<PodId, double>& loads) {
  return *std::ranges::min_element(loads, {}, [](const auto& pod) { return pod.second; });
}

}  // namespace

std::map<PodId, double> PodLoads(const Roster& roster) {
  std::map<PodId, double> loads;
  for (const auto& [id, pod] : roster.pods) {
    if (pod.open && !pod.expired) loads[id] = 0;
  }
  for (const auto& [name, lease] : roster.leases) {
    if (loads.contains(lease.owner)) loads[lease.owner] += WeightOf(&lease);
  }
  return loads;
}

std::map<std::string, PodId> PlaceOrphans(const Roster& roster) {
  std::map<PodId, double> loads = PodLoads(roster);
  if (loads.empty()) return {};
  std::vector<const Lease*> orphans = LeasesOf(roster, kNoPod);
  std::ranges::stable_sort(orphans, std::greater(), WeightOf);

  std::map<std::string, PodId> places;
  for (const Lease* orphan : orphans) {
    auto& [pod, load] = Lightest(loads);
    places[orphan->world.name] = pod;
    load += WeightOf(orphan);
  }
  return places;
}

std::vector<std::string> Surplus(const Roster& roster, PodId pod, size_t most,
                                 absl::FunctionRef<bool(const std::string& world)> movable) {
  std::map<PodId, double> loads = PodLoads(roster);
  // While worlds are on their way, the loads are about to change.
  if (!loads.contains(pod) || !LeasesOf(roster, kNoPod).empty()) return {};
  std::vector<const Lease*> candidates = LeasesOf(roster, pod);
  std::erase_if(candidates, [&](const Lease* lease) { return !movable(lease->world.name); });

  std::vector<std::string> surplus;
  while (surplus.size() < most) {
    double& lightest = Lightest(loads).second;
    const double gap = loads[pod] - lightest;
    std::erase_if(candidates,
                  [&](const Lease* lease) { return WeightOf(lease) > gap * kLargestMove; });
    if (candidates.empty() || gap < loads[pod] * kToleratedGap) break;

    const auto best = std::ranges::min_element(
        candidates, {}, [&](const Lease* lease) { return std::abs(WeightOf(lease) - gap / 2); });
    loads[pod] -= WeightOf(*best);
    lightest += WeightOf(*best);
    surplus.push_back((*best)->world.name);
    candidates.erase(best);
  }
  return surplus;
}

}  // namespace orrery::server
