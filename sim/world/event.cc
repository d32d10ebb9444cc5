#include "sim/world/event.h"

namespace orrery {
namespace {

constexpr size_t kEventsAhead = 8;

// Pages that are never touched cost nothing, but the arrays that doubling outgrows do. So beyond a
// few, it takes room for a crowd's at once.
void AddOne(std::vector<KeptEvent>& events, size_t most) {
  constexpr size_t kFew = 256;
  constexpr size_t kMany = 1 << 16;
  if (events.size() == kFew) events.reserve(std::min(kMany, most));
  events.emplace_back();
}

}  // namespace

Event Event::Of(const Entity& entity, const AnimationEvent& event) {
  return {.kind = event.kind == AnimationEvent::Kind::kMarker ? Kind::kMarker : Kind::kClipEnd,
          .time = event.time,
          .entity_id = entity.id,
          .entity = entity.name,
          .layer = event.layer,
          .clip = event.clip,
          .marker = event.marker};
}

void KeptEvent::Assign(const Event& event, uint64_t tick) {
  const std::string_view second = event.other_id != 0 ? event.other : event.clip;
  time_ = event.time;
  tick_ = tick;
  entity_id_ = event.entity_id;
  other_id_ = event.other_id;
  second_size_ = static_cast<uint32_t>(second.size());
  entity_size_ = static_cast<uint16_t>(event.entity.size());
  layer_ = static_cast<uint8_t>(event.layer);
  kind_ = event.kind;
  names_.resize(event.entity.size() + second.size() + event.marker.size());
  char* next = names_.data();
  for (const std::string_view name : {event.entity, second, event.marker}) {
    next = std::ranges::copy(name, next).out;
  }
}

void EventLog::Stage(const Event& event, uint64_t tick) {
  if (order_.size() == staged_.size()) AddOne(staged_, SIZE_MAX);
  staged_[order_.size()].Assign(event, tick);
  order_.emplace_back(event.time, order_.size());
}

void EventLog::Commit() {
  std::ranges::sort(order_);
  for (size_t i = 0; i < order_.size(); ++i) {
    orrery::Prefetch(staged_[order_[std::min(i + kEventsAhead, order_.size() - 1)].second]);
    Next() = staged_[order_[i].second];
  }
  order_.clear();
}

KeptEvent& EventLog::Next() {
  if (ring_.size() < capacity_) AddOne(ring_, capacity_);
  return ring_[(end_++ - 1) % capacity_];
}

}  // namespace orrery
