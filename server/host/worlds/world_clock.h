#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>

#include "server/host/worlds/tick_schedule.h"

namespace orrery::server {

// A change to a world's clock. A setting that it leaves out keeps its value.
struct ClockPatch {
  absl::Status Validate() const;

  std::optional<bool> paused;
  std::optional<double> pace;  // Seconds of world time in a second of wall time.
};

// Says when a world's ticks are due in wall time. It starts paused. In each method, `tick` is the
// tick at which the world stands.
class WorldClock {
 public:
  explicit WorldClock(double tick_hz) : tick_hz_(tick_hz) {}

  bool paused() const { return paused_; }
  double pace() const { return pace_; }
  uint64_t skipped_ticks() const { return skipped_ticks_; }

  // Applies a valid patch, and returns whether that changed anything.
  bool Set(const ClockPatch& patch, uint64_t tick, WallClock::time_point now);

  // These two are for a running clock.
  WallClock::time_point NextTickTime(uint64_t tick) const { return schedule_.TimeOf(tick + 1); }
  // Returns how far the world must advance to catch up with `now`. It does that in one step, so all
  // but the last of those ticks are counted as skipped.
  uint64_t TakeDueTicks(uint64_t tick, WallClock::time_point now);

 private:
  const double tick_hz_;
  bool paused_ = true;
  double pace_ = 1;
  TickSchedule schedule_;
  uint64_t skipped_ticks_ = 0;
};

}  // namespace orrery::server
