#include "sim/world/event.h"

namespace orrery {
namespace {

// Pages that are never touched cost nothing, but the arrays that doubling outgrows do. So a log
// that passes a few events takes room for a crowd's at once.
constexpr size_t kFewEvents = 256;
constexpr size_t kManyEvents = 1 << 16;

}  // namespace

Event Event::Of(const Entity& entity, const AnimationEvent& event) {
  return {.kind = KindOf(event),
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
  failure_ = event.failure;
  details_.reset();
  if (event.contact != nullptr) details_ = std::make_shared<const Details>(*event.contact);
  if (event.message != nullptr) details_ = std::make_shared<const Details>(*event.message);
  names_.resize(event.entity.size() + second.size() + event.marker.size());
  char* next = names_.data();
  for (const std::string_view name : {event.entity, second, event.marker}) {
    next = std::ranges::copy(name, next).out;
  }
}

void EventLog::Skip(uint64_t count) {
  if (count == 0) return;
  ring_.resize(capacity_);
  end_ += count;
}

KeptEvent& EventLog::Next() {
  if (ring_.size() < capacity_) {
    if (ring_.size() == kFewEvents) ring_.reserve(std::min(kManyEvents, capacity_));
    ring_.emplace_back();
  }
  return ring_[(end_++ - 1) % capacity_];
}

}  // namespace orrery
