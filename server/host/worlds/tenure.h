#pragma once

#include <absl/status/status.h>

#include <mutex>
#include <string_view>

#include "server/host/common/event_loop.h"
#include "sim/base/error.h"

namespace orrery::server {

// An unbroken stretch of time in which no other pod can have taken this one's worlds. Once it has
// run out it is over for good, so a pod that wakes from a pause cannot carry on as before.
// Thread-safe.
class Tenure {
 public:
  explicit Tenure(WallClock::time_point end) : end_(end) {}

  bool Holds() const {
    const std::lock_guard lock(mutex_);
    return WallClock::now() < end_;
  }

  // False if it is over.
  bool ExtendTo(WallClock::time_point end) {
    const std::lock_guard lock(mutex_);
    if (WallClock::now() >= end_) return false;
    end_ = end;
    return true;
  }

 private:
  mutable std::mutex mutex_;
  WallClock::time_point end_;
};

// A call that fails for this reason has changed nothing, so it can be made again elsewhere.
inline constexpr std::string_view kWorldMovedReason = "WORLD_MOVED";

inline absl::Status WorldMoved(std::string_view name) {
  return Unavailable(kWorldMovedReason, "world %s is moving to another server; retry",
                     Quoted(name));
}

inline bool IsWorldMoved(const absl::Status& status) {
  return absl::IsUnavailable(status) && ReasonOf(status) == kWorldMovedReason;
}

}  // namespace orrery::server
