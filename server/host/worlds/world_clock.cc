#include "server/host/worlds/world_clock.h"

#include "sim/math/ranges.h"

namespace orrery::server {

absl::Status ClockPatch::Validate() const {
  return CheckRange("pace", pace.value_or(1), 0.001, 1000);
}

bool WorldClock::Set(const ClockPatch& patch, uint64_t tick, WallClock::time_point now) {
  const bool paused = patch.paused.value_or(paused_);
  const double pace = patch.pace.value_or(pace_);
  if (paused == paused_ && pace == pace_) return false;
  const double position = paused_ ? static_cast<double>(tick) : schedule_.PositionAt(now);
  schedule_ = {position, now, tick_hz_ * pace};
  paused_ = paused;
  pace_ = pace;
  return true;
}

uint64_t WorldClock::TakeDueTicks(uint64_t tick, WallClock::time_point now) {
  const uint64_t due = schedule_.TickAt(now);
  if (due <= tick) return 0;
  skipped_ticks_ += due - tick - 1;
  return due - tick;
}

}  // namespace orrery::server
