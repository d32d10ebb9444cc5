#pragma once

#include <absl/status/status.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>

namespace orrery::client {

// Decides when to try again while a server restarts or a world moves. Each call or feeder takes a
// copy of its client's. They share whether a server has ever answered: until one has, an absent
// server is more likely a wrong address, and is reported at once.
class Retries {
 public:
  using Seconds = std::chrono::duration<double>;

  // It gives up on an outage that has lasted this long.
  explicit Retries(double seconds) : max_outage_(seconds) {}

  // Takes each attempt's outcome, and gives the pause before the next, if there is to be one.
  std::optional<Seconds> After(const absl::Status& outcome);

 private:
  Seconds max_outage_;
  std::shared_ptr<std::atomic<bool>> answered_ = std::make_shared<std::atomic<bool>>();
  std::optional<std::chrono::steady_clock::time_point> failing_since_;
};

// Whether a call that the client did not cancel failed because no server could take it. CANCELLED
// counts, because a server that stops cancels its open calls.
bool IsOutage(const absl::Status& outcome);

// A random `request_id` for a batch.
std::string NewRequestId();

}  // namespace orrery::client
