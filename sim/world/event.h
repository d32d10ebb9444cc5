#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/world/entity.h"

namespace orrery {

struct Event {
  enum class Kind : uint8_t { kMarker, kClipEnd, kArrival, kContactBegin, kContactEnd };

  Kind kind = Kind::kMarker;
  double time = 0;  // The world time at which it happened, which may fall between ticks.
  EntityId entity_id = 0;
  std::string entity;

  // Of a marker or a clip's end.
  int layer = 0;
  std::string clip;
  std::string marker;

  // Of a contact.
  EntityId other_id = 0;
  std::string other;

  // The world fills these in.
  uint64_t number = 0;
  uint64_t tick = 0;
};

// A world's latest events, numbered from 1 without gaps. A reader keeps the number that it wants
// next; if that is below begin(), it has missed the difference.
class EventLog {
 public:
  explicit EventLog(size_t capacity) : capacity_(std::max<size_t>(capacity, 1)) {}

  uint64_t begin() const { return end_ - ring_.size(); }
  uint64_t end() const { return end_; }

  // `number` is in [begin(), end()).
  const Event& operator[](uint64_t number) const { return ring_[(number - 1) % capacity_]; }

  void Append(const Event& event, uint64_t tick) {
    if (ring_.size() < capacity_) ring_.emplace_back();
    Event& stored = ring_[(end_ - 1) % capacity_];
    stored = event;  // A copy, so that a full ring reuses its strings' memory.
    stored.number = end_++;
    stored.tick = tick;
  }

 private:
  size_t capacity_;
  uint64_t end_ = 1;
  std::vector<Event> ring_;
};

}  // namespace orrery
