#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>

namespace orrery::server {

// Limits each caller's requests a second, with a token bucket that holds two seconds' worth, or at
// least one request. Thread-safe.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RateLimiter(double per_second);

  // Counts one request, or refuses it with RATE_LIMITED. A refused request does not count.
  absl::Status Count(const std::string& caller, Clock::time_point now = Clock::now());
  // The same for `count` at once, which gives false if it refuses them.
  bool Admit(const std::string& caller, size_t count, Clock::time_point now = Clock::now());

  // The number of callers that it remembers.
  size_t size() const;

 private:
  const double per_second_;
  const Clock::duration interval_;  // The time in which a bucket gains one request.
  const Clock::duration burst_;     // The time in which an empty bucket fills.

  mutable std::mutex mutex_;
  // When each caller's bucket will be full again. A caller with a full bucket needs no entry.
  absl::flat_hash_map<std::string, Clock::time_point> full_at_;
  size_t sweep_at_size_ = 0;
};

}  // namespace orrery::server
