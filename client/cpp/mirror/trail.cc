#include "client/cpp/mirror/trail.h"

#include <algorithm>

namespace orrery::client {

Transform Trail::At(double time) const {
  const auto after = std::ranges::upper_bound(keys_, time, {}, &Key::time);
  if (after == keys_.begin()) return after->transform;
  if (after == keys_.end()) return latest();
  const Key& before = *(after - 1);
  return Mix(before.transform, after->transform,
             (time - before.time) / (after->time - before.time));
}

void Trail::Restart(const Transform& transform, double time) {
  keys_ = {{time, transform}};
  heard_time_ = time;
}

void Trail::Add(const Transform& transform, const Timing& timing) {
  const double silence = timing.time - std::exchange(heard_time_, timing.time);
  if (silence <= 0) {
    keys_.back().transform = transform;
    return;
  }
  // The entity has been shown standing still up to the previous update, so it sets off from there.
  // If a ring held the move back, it takes as long as the wait, and ends as the next one comes.
  const double start = timing.previous_time;
  const bool held_back = silence <= timing.ring_seconds + (timing.time - start);
  const double end = held_back ? std::max(start + silence, timing.time) : timing.time;
  if (start > keys_.back().time) keys_.push_back({start, latest()});
  keys_.push_back({std::max(end, keys_.back().time), transform});

  const auto needed =
      std::ranges::upper_bound(keys_, timing.time - timing.history_seconds, {}, &Key::time);
  if (needed != keys_.begin()) keys_.erase(keys_.begin(), needed - 1);
}

}  // namespace orrery::client
