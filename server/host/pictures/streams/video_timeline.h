#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>

namespace orrery::server {

// Decides how long each frame of live video lasts, in whole frame periods. That has to be sent with
// the frame, before the next one is known. So a frame lasts as long as it was waited for, and the
// timeline keeps up with the wall clock however slowly frames are drawn.
class VideoTimeline {
 public:
  using Clock = std::chrono::steady_clock;

  explicit VideoTimeline(Clock::duration period) : period_(period) {}

  // For the next frame, which shows the world as it was at `time`.
  int PeriodsUntil(Clock::time_point time) {
    const std::chrono::duration<double> wait = time - end_.value_or(time);
    const int periods = static_cast<int>(std::clamp(std::round(wait / period_), 1.0, 1e5));
    // A player has sat through a stall already. To show it again would leave the player behind.
    const bool stalled = wait > kLongestHiccup && periods > 2 * last_periods_;
    end_ = end_ && !stalled ? *end_ + periods * period_ : time;
    last_periods_ = periods;
    return stalled ? 1 : periods;
  }

 private:
  static constexpr std::chrono::milliseconds kLongestHiccup{250};

  const Clock::duration period_;
  std::optional<Clock::time_point> end_;  // Of the frames so far.
  int last_periods_ = 1;
};

}  // namespace orrery::server
