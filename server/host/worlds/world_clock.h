#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "server/host/archive/clock_map.h"
#include "server/host/worlds/tick_schedule.h"

namespace orrery::server {

// A change to a world's clock. A setting that it leaves out keeps its value.
struct ClockPatch {
  absl::Status Validate() const;

  std::optional<bool> paused;
  std::optional<double> pace;  // Seconds of world time in a second of wall time.
};

// Says when a world's ticks are due in wall time, and remembers how its time has mapped to UTC. It
// starts paused. In each method, `tick` is the tick at which the world stands.
class WorldClock {
 public:
  explicit WorldClock(double tick_hz) : tick_hz_(tick_hz) {}

  bool paused() const { return paused_; }
  double pace() const { return pace_; }
  uint64_t skipped_ticks() const { return skipped_ticks_; }

  const ClockMap& map() const { return map_; }
  void RestoreMap(ClockMap map) { map_ = std::move(map); }
  // Starts a segment of the map. Call it whenever the clock has been set or has jumped.
  void MarkUtc(uint64_t tick);
  // Whether the map no longer fits, because the system's clock has been set or has drifted.
  bool HasLeftMap(uint64_t tick) const;

  // Applies a valid patch, and returns whether that changed anything.
  bool Set(const ClockPatch& patch, uint64_t tick, WallClock::time_point now);

  // These two are for a running clock.
  WallClock::time_point NextTickTime(uint64_t tick) const { return schedule_.TimeOf(tick + 1); }
  // Returns how far the world must advance to catch up with `now`. It does that in one step, so all
  // but the last of those ticks are counted as skipped.
  uint64_t TakeDueTicks(uint64_t tick, WallClock::time_point now);

 private:
  // In ticks and fractions of a tick.
  double PositionAt(uint64_t tick, WallClock::time_point now) const {
    return paused_ ? static_cast<double>(tick) : schedule_.PositionAt(now);
  }

  const double tick_hz_;
  bool paused_ = true;
  double pace_ = 1;
  TickSchedule schedule_;
  ClockMap map_;
  uint64_t skipped_ticks_ = 0;
};

}  // namespace orrery::server
