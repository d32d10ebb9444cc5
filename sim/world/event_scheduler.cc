#include "sim/world/event_scheduler.h"

#include <algorithm>
#include <cmath>

#include "sim/base/prefetch.h"

namespace orrery {
namespace {

constexpr size_t kEntitiesAhead = 12;
// A longer stride allows a clip no more markers, which keeps event numbers far from overflowing.
constexpr uint64_t kMostTicksOfMarkers = 1 << 16;

}  // namespace

EventScheduler::EventScheduler(const EntityTable& entities, double tick_hz, MarkerScope scope)
    : entities_(entities),
      tick_hz_(tick_hz),
      watched_(scope == MarkerScope::kWatched ? std::make_shared<WatchedSet>() : nullptr) {}

void EventScheduler::ScheduleAnimation(Slot slot, double now) {
  animation_timers_.Set(slot, NextAnimationEvent(slot, now));
}

void EventScheduler::ScheduleArrival(Slot slot, double now) {
  arrival_timers_.Set(slot, NextArrival(slot, now));
}

void EventScheduler::Forget(Slot slot) {
  animation_timers_.Set(slot, kNever);
  arrival_timers_.Set(slot, kNever);
  if (slot < is_watched_.size()) is_watched_[slot] = false;
}

bool EventScheduler::IsConsistent(Slot slot, double now) const {
  return animation_timers_.TimeOf(slot) == NextAnimationEvent(slot, now) &&
         arrival_timers_.TimeOf(slot) == NextArrival(slot, now);
}

bool EventScheduler::RaisesMarkers(Slot slot) const {
  return !watched_ || (slot < is_watched_.size() && is_watched_[slot]);
}

double EventScheduler::NextAnimationEvent(Slot slot, double after) const {
  const Entity& entity = entities_[slot];
  if (!entity.model) return kNever;
  return NextEventTime(entity.model->rig(), entity.controller, after, RaisesMarkers(slot));
}

// An agent walks many paths on its way to one goal, so its Navigator says when it has arrived.
double EventScheduler::NextArrival(Slot slot, double after) const {
  const Entity& entity = entities_[slot];
  return entity.agent ? kNever : entity.placement.NextArrival(after);
}

void EventScheduler::Raise(uint64_t from, uint64_t to, EventLog& log) {
  if (watched_) TakeWatchChanges(TimeOf(from));
  arrivals_.clear();
  if (from == to) return;
  from_ = from;
  to_ = to;
  capacity_ = log.capacity();
  added_ = dropped_ = 0;
  oldest_kept_.reset();
  pending_.clear();

  CollectAnimationEvents();
  CollectArrivals();
  if (pending_.size() > capacity_) DropOldest();
  std::ranges::sort(pending_, std::less());

  log.Skip(dropped_);
  for (size_t i = 0; i < pending_.size(); ++i) {
    const Slot later = pending_[std::min(i + kEntitiesAhead, pending_.size() - 1)].slot;
    Prefetch(&entities_[later].id, sizeof(EntityId) + sizeof(Entity::agent) + sizeof(std::string));
    log.Prefetch(log.end() + kEntitiesAhead);
    const Pending& event = pending_[i];
    const Entity& entity = entities_[event.slot];
    log.Append(
        {event.kind, event.time, entity.id, entity.name, event.layer, event.clip, event.marker},
        to);
  }
}

void EventScheduler::TakeWatchChanges(double now) {
  watch_changes_.clear();
  watched_->TakeChanges(watch_changes_);
  is_watched_.resize(entities_.slot_count());
  for (const auto& [id, watched] : watch_changes_) {
    const Slot slot = entities_.SlotOf(id);
    if (slot == kNoSlot || is_watched_[slot] == watched) continue;
    is_watched_[slot] = watched;
    ScheduleAnimation(slot, now);
  }
}

void EventScheduler::CollectAnimationEvents() {
  EventSpan span{.from = TimeOf(from_),
                 .to = TimeOf(to_),
                 .max_markers = kMaxMarkersPerSpan *
                                static_cast<int64_t>(std::min(to_ - from_, kMostTicksOfMarkers)),
                 .max_raised = static_cast<int64_t>(std::min<size_t>(capacity_, INT64_MAX))};
  due_.clear();
  animation_timers_.TakeDue(span.to, due_);
  for (size_t i = 0; i < due_.size(); ++i) {
    const Entity& later = entities_[due_[std::min(i + kEntitiesAhead, due_.size() - 1)]];
    Prefetch(&later.model, sizeof(ModelRef) + sizeof(Controller));
    const Slot slot = due_[i];
    const Entity& entity = entities_[slot];
    span.markers = RaisesMarkers(slot);
    if (oldest_kept_) span.count_until = oldest_kept_->time - 2 * kEarlySeconds;
    const CollectedEvents collected = CollectEvents(
        entity.model->rig(), entity.controller, span, [&](const AnimationEvent& event) {
          Add({.time = event.time,
               .slot = slot,
               .kind = Event::KindOf(event),
               .layer = static_cast<uint8_t>(event.layer),
               .clip = event.clip,
               .marker = event.marker},
              event.due);
        });
    dropped_ += collected.counted;
    animation_timers_.Set(slot, collected.next);
  }
}

void EventScheduler::CollectArrivals() {
  const double end = TimeOf(to_);
  due_.clear();
  arrival_timers_.TakeDue(end, due_);
  for (const Slot slot : due_) {
    double arrival = TimeOf(from_);
    while ((arrival = NextArrival(slot, arrival)) <= end) {
      Add({.time = arrival, .slot = slot, .kind = Event::Kind::kArrival}, arrival);
      arrivals_.push_back({slot, arrival});
    }
    arrival_timers_.Set(slot, arrival);
  }
}

// The first tick of the stride that is not earlier than `due`.
uint64_t EventScheduler::TickAt(double due) const {
  if (to_ == from_ + 1) return to_;
  uint64_t tick = std::clamp(static_cast<uint64_t>(due * tick_hz_), from_ + 1, to_);
  while (tick < to_ && TimeOf(tick) < due) ++tick;
  return tick;
}

// An event gets the time and the place that it would have had if no tick had been skipped.
void EventScheduler::Add(Pending event, double due) {
  event.tick = TickAt(due);
  event.time = std::min(event.time, TimeOf(event.tick));
  event.order = added_++;
  if (oldest_kept_ && event < *oldest_kept_) {
    ++dropped_;
    return;
  }
  pending_.push_back(event);
  if (pending_.size() / 2 >= capacity_) DropOldest();
}

// Leaves as many as the log holds.
void EventScheduler::DropOldest() {
  const auto first_kept = pending_.end() - static_cast<ptrdiff_t>(capacity_);
  std::ranges::nth_element(pending_, first_kept, std::less());
  oldest_kept_ = *first_kept;
  dropped_ += first_kept - pending_.begin();
  pending_.erase(pending_.begin(), first_kept);
}

}  // namespace orrery
