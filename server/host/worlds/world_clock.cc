#include "server/host/worlds/world_clock.h"

#include <absl/time/clock.h>

#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

// How far UTC may stray from the map before a new segment corrects that.
constexpr double kMapToleranceSeconds = 0.02;

}  // namespace

absl::Status ClockPatch::Validate() const {
  return CheckRange("pace", pace.value_or(1), 0.001, 1000);
}

bool WorldClock::Set(const ClockPatch& patch, uint64_t tick, WallClock::time_point now) {
  const bool paused = patch.paused.value_or(paused_);
  const double pace = patch.pace.value_or(pace_);
  if (paused == paused_ && pace == pace_) return false;
  schedule_ = {PositionAt(tick, now), now, tick_hz_ * pace};
  paused_ = paused;
  pace_ = pace;
  return true;
}

void WorldClock::MarkUtc(uint64_t tick) {
  map_.Add({absl::Now(), PositionAt(tick, WallClock::now()) / tick_hz_, paused_ ? 0 : pace_});
}

// UTC is read between two readings of the steady clock, so that a thread which is put to sleep in
// between does not look like a drift.
bool WorldClock::HasLeftMap(uint64_t tick) const {
  const double tolerance = kMapToleranceSeconds * pace_;
  const double earliest = PositionAt(tick, WallClock::now()) / tick_hz_ - tolerance;
  const std::optional<double> mapped = map_.TimeAt(absl::Now());
  const double latest = PositionAt(tick, WallClock::now()) / tick_hz_ + tolerance;
  return !mapped || *mapped < earliest || *mapped > latest;
}

uint64_t WorldClock::TakeDueTicks(uint64_t tick, WallClock::time_point now) {
  const uint64_t due = schedule_.TickAt(now);
  if (due <= tick) return 0;
  skipped_ticks_ += due - tick - 1;
  return due - tick;
}

}  // namespace orrery::server
