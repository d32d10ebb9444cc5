#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "server/host/replication/shared_update_cache.h"
#include "sim/world/world.h"
#include "tests/replication/loopback.h"

namespace orrery {

struct CrowdOptions {
  int entities = 10'000;
  int clients = 100;
  v1::Encoding encoding = v1::ENCODING_COMPACT;
  // Instead of walking, each tick an entity jumps up to 0.5 m along each axis and takes a random
  // rotation.
  bool erratic = false;
};

// The workload by which replication is compared with other servers. An outside simulator drives
// walkers over rolling ground at 1.5 m/s and 30 Hz, each turning at a rate that drifts at random.
// There are 10,000 to a square of 512 m, and a client's view of 50 m, which walks too, holds about
// 300.
class Crowd {
 public:
  struct Traffic {
    uint64_t bytes = 0;    // Of whole messages, with gRPC's five bytes before each.
    uint64_t updates = 0;  // One for each entity in a view in each tick.
  };

  explicit Crowd(const CrowdOptions& options);

  // The simulator's part of a tick.
  void Walk();
  // The server's: it applies the transforms, moves the views, and serialises every update.
  absl::Status Serve();
  // The clients': the first few decode their updates.
  absl::StatusOr<Traffic> Receive();

  // Holds those few against brute force.
  absl::Status Check();

 private:
  struct Walker {
    Transform transform;
    double yaw = 0;
    double turn_rate = 0;
  };

  double Uniform();
  Walker NewWalker(double inset);
  void Stride(Walker& walker, double inset);
  void Jump(Walker& walker);

  CrowdOptions options_;
  double side_;
  uint32_t random_state_ = 0x9e3779b9;
  std::vector<Walker> walkers_;
  std::vector<Walker> viewers_;
  Command transforms_;
  World world_;
  server::SharedUpdateCache cache_;
  std::vector<std::unique_ptr<Loopback>> clients_;
  std::vector<server::Session*> sessions_;
};

}  // namespace orrery
