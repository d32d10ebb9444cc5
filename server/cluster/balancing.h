// Decides which pod should own which world. Every pod computes this from the same cluster state, so
// there is no leader. If two pods read different states, the database accepts only one claim.

#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <string>
#include <vector>

#include "server/store/postgres/lease_table.h"

namespace orrery::server {

// A world's load is roughly the cores that it needs. This is the least load, so that idle worlds
// are spread too.
inline constexpr double kIdleLoad = 0.01;

// `busy` is the share of the time that its strand runs. Entities count for their memory.
inline double LoadOf(double busy, size_t entities) {
  return kIdleLoad + busy + static_cast<double>(entities) * 1e-6;
}

// The load of each pod that takes worlds.
std::map<PodId, double> PodLoads(const ClusterState& state);

// A pod for each world that has none: the heaviest world first, each to the lightest pod.
std::map<std::string, PodId> AssignUnownedWorlds(const ClusterState& state);

// Up to `most` of the worlds that `pod` should give up to lighter pods. A move interrupts a world's
// clients, so small differences in load are tolerated.
std::vector<std::string> WorldsToMove(const ClusterState& state, PodId pod, size_t most,
                                      absl::FunctionRef<bool(const std::string& world)> movable);

}  // namespace orrery::server
