#include "sim/history/replay_clock.h"

#include <algorithm>
#include <utility>

#include "sim/math/ranges.h"

namespace orrery {

absl::Status CheckReplayPace(double pace) { return CheckRange("pace", pace, 0, 1000); }

ReplayClock::ReplayClock(const History& history, const Moment& moment, double pace,
                         double lookback_seconds)
    : history_(&history), moment_(moment), pace_(pace), lookback_seconds_(lookback_seconds) {
  // A read may evaluate a revision at a time at which it did not hold. A replay shows only what
  // was.
  const double time = std::clamp(moment.time, history.oldest().time, history.present().time);
  const Moment real = history.AtTime(time).value_or(history.present());
  if (real.tick != moment.tick || real.time != moment.time) moment_ = real;
}

double ReplayClock::PaceBeside(double world_pace) const {
  if (carried_) return std::max(pace_, world_pace);
  return moment_.time >= history_->present().time ? std::min(pace_, world_pace) : pace_;
}

void ReplayClock::Advance(double wall_seconds) {
  const double elapsed =
      wall_seconds - std::exchange(wall_seconds_, wall_seconds).value_or(wall_seconds);
  const Moment present = history_->present();
  const double earliest = std::max(history_->oldest().time, present.time - lookback_seconds_);
  const double time = moment_.time + pace_ * elapsed;
  carried_ = time < earliest || (carried_ && time == earliest);
  if (pace_ * elapsed == 0 && time >= earliest && history_->Check(moment_).ok()) return;
  moment_ =
      time >= present.time ? present : history_->AtTime(std::max(time, earliest)).value_or(present);
}

}  // namespace orrery
