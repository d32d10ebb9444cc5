// What `load` and `game` share. Both measure a world in a real server.

#pragma once

#include <absl/status/status.h>

#include <string>

#include "orrery/v1/session.pb.h"
#include "proto/rpc/caller.h"
#include "tests/bench/audience.h"
#include "tests/bench/benchmark.h"
#include "tests/e2e/harness/readings.h"

namespace orrery::bench {

inline constexpr char kResidentBytes[] = "process_resident_memory_bytes";

// An ApplyRequest in JSON for solid ground, with a wall of 6 m for every 50 walkers.
std::string LevelFor(const std::string& world, int walkers);

// How much each metric has grown.
Readings Growth(const Readings& before, Readings after);
// The share of the world's ticks that were skipped, from the growth of the metrics.
double SkippedPercent(const Readings& growth, const std::string& world);
// That, the mean time of a tick and of each phase, and the time within which 99% of ticks ended.
Report TickFigures(const Readings& growth, const std::string& world);

// Has the audience of a paused world leave, and checks that its first client held all that Query
// finds in its region, each in its place. The region is a sphere round the entity `followed`.
absl::Status CheckView(const rpc::Caller& server, const v1::SubscribeRequest& request,
                       const std::string& followed, Audience& audience);

}  // namespace orrery::bench
