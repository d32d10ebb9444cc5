#pragma once

#include <chrono>
#include <cstdint>

#include "server/host/common/event_loop.h"

namespace orrery::server {

// When a running world's ticks are due. All are counted from one moment, so lateness never adds up.
class TickSchedule {
 public:
  TickSchedule() = default;
  // `position` is where the world stands at `time`, in ticks and fractions of a tick.
  TickSchedule(double position, WallClock::time_point time, double ticks_per_second)
      : start_position_(position), start_time_(time), ticks_per_second_(ticks_per_second) {}

  double PositionAt(WallClock::time_point time) const {
    return start_position_ + Seconds(time - start_time_).count() * ticks_per_second_;
  }

  // The latest tick that is due at `time`.
  uint64_t TickAt(WallClock::time_point time) const {
    return static_cast<uint64_t>(PositionAt(time));
  }

  // When `tick` comes due, rounded up.
  WallClock::time_point TimeOf(uint64_t tick) const {
    const Seconds wait((static_cast<double>(tick) - start_position_) / ticks_per_second_);
    return start_time_ + std::chrono::ceil<std::chrono::microseconds>(wait);
  }

 private:
  using Seconds = std::chrono::duration<double>;

  double start_position_ = 0;
  WallClock::time_point start_time_;
  double ticks_per_second_ = 1;
};

}  // namespace orrery::server
