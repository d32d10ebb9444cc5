#pragma once

#include <algorithm>

namespace orrery::client {

// Estimates a world's time from when its updates arrive. Delay only ever makes an update late, so
// the clock jumps ahead to meet an early one, and merely slows a little for a late one: it follows
// the quickest updates, and never runs backward. `now` is in seconds of any steady clock.
class ServerClock {
 public:
  // For a stream's first update, and one that changes the pace. A pace of 0 is a pause.
  void Set(double world_time, double pace, double now) {
    time_ = set_time_ = world_time;
    now_ = now;
    pace_ = pace;
    slowing_ = 0;
  }

  // For any other update.
  void Observe(double world_time, double now) {
    const double expected = TimeAt(now);
    slowing_ = world_time < expected ? kSlowing : 0;
    time_ = std::max(world_time, expected);
    now_ = now;
  }

  double TimeAt(double now) const {
    const double elapsed = now - now_;
    return time_ + (elapsed - slowing_ * std::min(elapsed, kSlowingSeconds)) * pace_;
  }

  // `delay_seconds` of wall time behind, but not before the last Set, so that a world which resumes
  // does not seem to step back.
  double DelayedTimeAt(double now, double delay_seconds) const {
    return std::max(TimeAt(now) - delay_seconds * pace_, set_time_);
  }

  double pace() const { return pace_; }

 private:
  // A late update slows the clock by this share, but only for so long. With quiet ticks the next
  // update may be a second away, and the clock would have to make up the loss in a visible jump.
  static constexpr double kSlowing = 0.02;
  static constexpr double kSlowingSeconds = 0.1;

  double time_ = 0;  // At `now_`.
  double now_ = 0;
  double set_time_ = 0;
  double pace_ = 0;
  double slowing_ = 0;
};

}  // namespace orrery::client
