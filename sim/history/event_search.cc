#include "sim/history/event_search.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "sim/history/past_events.h"

namespace orrery {
namespace {

constexpr double kWindowSeconds = 10;
constexpr size_t kEntitiesPerStep = 128;
// After so many steps a page ends with its window, even if it is not full.
constexpr size_t kStepsPerPage = 512;
// A marker's time can differ a little from the time at which it is due, and a span selects by the
// second. So a window reads this far beyond its ends, and then goes by the first.
constexpr double kWindowOverlapSeconds = 1e-3;

}  // namespace

EventSearch::EventSearch(const History& history, Options options)
    : history_(history),
      options_(std::move(options)),
      window_start_(options_.first.value_or(EventKey{options_.since})) {}

bool EventSearch::Step() {
  ++steps_;
  double end = WindowEnd();
  if (found_.size() > options_.page_size) end = found_.back().key.time;
  const double from = std::max(options_.since, window_start_.time - kWindowOverlapSeconds);
  const double to = std::min(options_.until, end + kWindowOverlapSeconds);
  if ((options_.markers || options_.clip_ends) && SearchMoreEntities(from, to)) return true;

  std::vector<KeptEvent> events;
  history_.VisitKeptEvents(from, to, [&](const KeptEvent& event) {
    if (options_.wanted(event.Get())) events.push_back(event);
  });
  Offer(events, /*kept=*/true);
  return FinishWindow();
}

double EventSearch::WindowEnd() const { return window_start_.time + kWindowSeconds; }

bool EventSearch::SearchMoreEntities(double from, double to) {
  const Moment first = history_.AtTime(from).value_or(history_.oldest());
  const Moment last = history_.AtTime(to).value_or(first);
  const std::vector<EntityId> ids = history_.IdsDuring(first, last, last_id_, kEntitiesPerStep);
  if (ids.empty()) return false;
  last_id_ = ids.back();
  std::vector<KeptEvent> events;
  for (const EntityId id : ids) {
    AppendPastAnimationEvents(history_, from, to, id, options_.markers, events);
  }
  std::erase_if(events, [&](const KeptEvent& event) { return !options_.wanted(event.Get()); });
  Offer(events, /*kept=*/false);
  return true;
}

void EventSearch::Offer(std::vector<KeptEvent>& events, bool kept) {
  std::ranges::stable_sort(events, {}, [](const KeptEvent& event) {
    return std::tuple(event.time(), event.Get().entity_id);
  });
  const auto known = std::ssize(found_);
  std::optional<EventKey> previous;
  for (KeptEvent& event : events) {
    EventKey key{event.time(), event.Get().entity_id, kept};
    if (previous && previous->time == key.time && previous->entity_id == key.entity_id) {
      key.ordinal = previous->ordinal + 1;
    }
    previous = key;
    if (key >= window_start_ && key.time < WindowEnd()) found_.push_back({key, std::move(event)});
  }
  std::ranges::inplace_merge(found_, found_.begin() + known, std::less(), &Found::key);
  if (found_.size() > options_.page_size) found_.resize(options_.page_size + 1);
}

bool EventSearch::FinishWindow() {
  if (found_.size() > options_.page_size) {
    next_page_ = found_.back().key;
    found_.pop_back();
    return false;
  }
  if (WindowEnd() > options_.until) return false;
  window_start_ = {WindowEnd()};
  last_id_ = 0;
  if (steps_ >= kStepsPerPage) next_page_ = window_start_;
  return !next_page_;
}

}  // namespace orrery
