#include "sim/history/event_player.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "sim/history/past_events.h"
#include "sim/math/time.h"

namespace orrery {

EventPlayer::EventPlayer(const History& history, double time) : time_(time) {
  history.VisitKeptEvents(std::nextafter(time, -kNever), time,
                          [&](const KeptEvent&) { ++passed_at_time_; });
}

void EventPlayer::Play(PastWorld& past, std::span<const EntityId> ids, bool markers,
                       absl::FunctionRef<bool(const Event&)> wanted) {
  const History& history = past.history();
  const double to = past.moment().time;
  const double last = std::exchange(time_, to);
  const double from = std::max(last, to - kLongestSpanSeconds);

  std::vector<KeptEvent> events;
  for (const EntityId id : ids) AppendPastAnimationEvents(history, from, to, id, markers, events);
  size_t repeats = std::exchange(passed_at_time_, 0);
  history.VisitKeptEvents(std::nextafter(from, -kNever), to, [&](const KeptEvent& kept) {
    if (kept.time() == to) ++passed_at_time_;
    if (kept.time() == last && repeats > 0) {
      --repeats;
      return;
    }
    const Event event = kept.Get();
    if (event.entity_id == 0 || std::ranges::binary_search(ids, event.entity_id) ||
        std::ranges::binary_search(ids, event.other_id)) {
      events.push_back(kept);
    }
  });
  std::ranges::stable_sort(events, {}, &KeptEvent::time);
  for (const KeptEvent& kept : events) {
    if (const Event event = kept.Get(); wanted(event)) past.Raise(event);
  }
}

}  // namespace orrery
