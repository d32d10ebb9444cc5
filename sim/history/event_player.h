#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <span>

#include "sim/history/past_world.h"

namespace orrery {

// Raises a history's events again in a PastWorld, each once, as a replay passes them.
class EventPlayer {
 public:
  // A replay that skips further raises only the events of the last so many seconds of world time,
  // which bounds the work of one update.
  static constexpr double kLongestSpanSeconds = 10;

  // Starts after the events that the history has at or before `time`.
  EventPlayer(const History& history, double time);

  // Raises those up to the moment of `past` that name one of `ids`, which are sorted, or no entity.
  // It passes over those for which `wanted` returns false.
  void Play(PastWorld& past, std::span<const EntityId> ids, bool markers,
            absl::FunctionRef<bool(const Event&)> wanted);

 private:
  double time_;
  // How many kept events of exactly that time it has passed. In a replay that has caught up, more
  // may come before the time moves on.
  size_t passed_at_time_ = 0;
};

}  // namespace orrery
