#pragma once

#include <cstddef>
#include <cstdint>

#include "server/host/worlds/heavy_read_queue.h"
#include "sim/history/limits.h"
#include "sim/world/world.h"

namespace orrery::server {

// The server's settings for all of its worlds.
struct HostingOptions {
  int threads = 2;                      // --threads
  size_t max_worlds = 1000;             // --max-worlds
  double max_tick_hz = 1000;            // --max-tick-hz
  uint64_t max_step_ticks = 1'000'000;  // --max-step-ticks
  size_t max_queued_requests = 10'000;  // --max-queued-requests: for one world.
  size_t max_contact_pairs = 250'000;   // --max-contact-pairs
  size_t compact_log_bytes = 4 << 20;   // --compact-log-bytes
  int max_exports = 4;                  // --max-exports
  OctreeOptions octree;  // --octree-leaf-size, --octree-max-depth: for a world that names none.
  WorldLimits limits;
  HistoryLimits history;
  HeavyReadOptions heavy_reads;
  // Whether other servers use the store too. If so, worlds arrive through WorldAdoption, and a
  // world that is not here is assumed to be on another server.
  bool shared = false;
};

}  // namespace orrery::server
