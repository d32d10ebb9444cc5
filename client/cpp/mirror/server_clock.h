#pragma once

#include <algorithm>

namespace orrery::client {

// A world's time, told from when its updates arrive. Delay only ever makes an update late, so the
// clock jumps ahead to meet an early one, and merely slows a little for a late one: it follows the
// quickest updates, and never runs backward. `now` is in seconds of any steady clock.
class ServerClock {
 public:
  // For a stream's first update, and one that changes the pace. A pace of 0 is a pause.
  void Set(double world_time, double pace, double now) {
    time_ = set_time_ = world_time;
    now_ = now;
    pace_ = rate_ = pace;
  }

  // For any other update.
  void Observe(double world_time, double now) {
    const double expected = TimeAt(now);
    rate_ = world_time < expected ? pace_ * kSlowing : pace_;
    time_ = std::max(world_time, expected);
    now_ = now;
  }

  double TimeAt(double now) const { return time_ + (now - now_) * rate_; }

  // `delay_seconds` of wall time behind, but not before the last Set, so that a world which resumes
  // does not seem to step back.
  double DelayedTimeAt(double now, double delay_seconds) const {
    return std::max(TimeAt(now) - delay_seconds * pace_, set_time_);
  }

  double pace() const { return pace_; }

 private:
  static constexpr double kSlowing = 0.98;

  double time_ = 0;  // At `now_`.
  double now_ = 0;
  double set_time_ = 0;
  double pace_ = 0;
  double rate_ = 0;
};

}  // namespace orrery::client
