#pragma once

#include <absl/status/status.h>

#include <optional>

#include "sim/history/history.h"

namespace orrery {

absl::Status CheckReplayPace(double pace);

// Says which moment a replay shows as wall time passes. It never goes back, and stays inside the
// history: a replay that catches up follows the present, and one that the history's start overtakes
// is carried along by that.
class ReplayClock {
 public:
  // `history` outlives it, and has `moment`. The replay stays within `lookback_seconds` of the
  // present.
  ReplayClock(const History& history, const Moment& moment, double pace, double lookback_seconds);

  // After Advance, the history has it.
  const Moment& moment() const { return moment_; }
  // Seconds of world time in a second of wall time, as it was asked for.
  double pace() const { return pace_; }
  // What it really goes at, beside a world that goes at `world_pace`.
  double PaceBeside(double world_pace) const;

  // `wall_seconds` is on any steady clock. The first call only starts the clock.
  void Advance(double wall_seconds);
  // It holds from the last Advance on.
  void SetPace(double pace) { pace_ = pace; }
  // Makes the next Advance a first one.
  void Stop() { wall_seconds_.reset(); }

 private:
  const History* history_;
  Moment moment_;
  double pace_;
  double lookback_seconds_;
  std::optional<double> wall_seconds_;  // Of the last Advance.
  bool carried_ = false;
};

}  // namespace orrery
