// Which pod should have which world. Every pod works this out from the same roster, so none needs
// to be in charge; where two read different rosters, the database lets only one claim through.

#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <string>
#include <vector>

#include "server/store/postgres/ledger.h"

namespace orrery::server {

// A world's load is roughly the cores that it needs. This is the least, so that idle worlds are
// spread too.
inline constexpr double kIdleLoad = 0.01;

// `busy` is the share of the time that its strand runs. Entities count for their memory.
inline double LoadOf(double busy, size_t entities) {
  return kIdleLoad + busy + static_cast<double>(entities) * 1e-6;
}

// The load of each pod that takes worlds.
std::map<PodId, double> PodLoads(const Roster& roster);

// A pod for each world that has none: the heaviest world first, each to the lightest pod.
std::map<std::string, PodId> PlaceOrphans(const Roster& roster);

// Up to `most` of the worlds that `pod` should give up to lighter pods. A move interrupts a world's
// clients, so small differences are left be.
std::vector<std::string> Surplus(const Roster& roster, PodId pod, size_t most,
                                 absl::FunctionRef<bool(const std::string& world)> movable);

}  // namespace orrery::server
