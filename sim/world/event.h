#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/anim/events.h"
#include "sim/base/prefetch.h"
#include "sim/world/entities/entity.h"
#include "sim/world/entities/message.h"

namespace orrery {

// Where two colliders have come to touch.
struct ContactPoint {
  std::string node;  // Empty for an entity without a model.
  std::string other_node;
  glm::dvec3 point{0};
};

// It does not own its names, its contact or its message.
struct Event {
  enum class Kind : uint8_t {
    kMarker,
    kClipEnd,
    kArrival,
    kContactBegin,
    kContactEnd,
    kMessage,
    kNoRoute
  };

  static Kind KindOf(const AnimationEvent& event) {
    return event.kind == AnimationEvent::Kind::kMarker ? Kind::kMarker : Kind::kClipEnd;
  }
  static Event Of(const Entity& entity, const AnimationEvent& event);

  Kind kind = Kind::kMarker;
  double time = 0;  // The world time at which it happened, which may fall between ticks.
  EntityId entity_id = 0;
  std::string_view entity;

  // Of a marker or a clip's end.
  int layer = 0;
  std::string_view clip;
  std::string_view marker;

  // Of a contact.
  EntityId other_id = 0;
  std::string_view other;
  const ContactPoint* contact = nullptr;  // Of its beginning.

  // Of a message, whose `entity_id` may be 0.
  const WorldMessage* message = nullptr;

  RouteFailure failure = RouteFailure::kNone;  // Of kNoRoute.

  // The world fills these in.
  uint64_t number = 0;
  uint64_t tick = 0;
};

// The end of an entity's walk or path, at a world time.
struct Arrival {
  Slot slot = kNoSlot;
  double time = 0;
};

// An event with its own copy of the names, which may outlive the entities and their models. A crowd
// raises thousands in a tick, so it is small, and short names need no heap.
class KeptEvent {
 public:
  // Keeps its memory.
  void Assign(const Event& event, uint64_t tick);

  // Without its number. The names are valid until this changes or moves.
  Event Get() const {
    const std::string_view names(names_.data(), names_.size());
    const std::string_view second = names.substr(entity_size_, second_size_);
    const bool contact = other_id_ != 0;
    return {.kind = kind_,
            .time = time_,
            .entity_id = entity_id_,
            .entity = names.substr(0, entity_size_),
            .layer = layer_,
            .clip = contact ? "" : second,
            .marker = names.substr(entity_size_ + second_size_),
            .other_id = other_id_,
            .other = contact ? second : "",
            .contact = std::get_if<ContactPoint>(details_.get()),
            .message = std::get_if<WorldMessage>(details_.get()),
            .failure = failure_,
            .tick = tick_};
  }

  double time() const { return time_; }

 private:
  using Details = std::variant<ContactPoint, WorldMessage>;

  double time_ = 0;
  uint64_t tick_ = 0;
  EntityId entity_id_ = 0;
  EntityId other_id_ = 0;
  absl::InlinedVector<char, 32> names_;     // The entity, the clip or the other, and the marker.
  std::shared_ptr<const Details> details_;  // Null for most events. Copies share it.
  uint32_t second_size_ = 0;
  uint16_t entity_size_ = 0;
  uint8_t layer_ = 0;
  Event::Kind kind_ = Event::Kind::kMarker;
  RouteFailure failure_ = RouteFailure::kNone;
};

// A world's latest events, numbered from 1 without gaps. A reader keeps the number that it wants
// next; if that is below begin(), it has missed the difference.
class EventLog {
 public:
  explicit EventLog(size_t capacity) : capacity_(std::max<size_t>(capacity, 1)) {}

  size_t capacity() const { return capacity_; }
  uint64_t begin() const { return end_ - ring_.size(); }
  uint64_t end() const { return end_; }

  // `number` is in [begin(), end()). The names are valid until the next is appended.
  Event operator[](uint64_t number) const {
    Event event = ring_[(number - 1) % capacity_].Get();
    event.number = number;
    return event;
  }

  // Starts to load the place of any event, appended or not.
  void Prefetch(uint64_t number) const {
    const size_t index = (number - 1) % capacity_;
    if (index < ring_.size()) orrery::Prefetch(ring_[index]);
  }

  void Append(const Event& event, uint64_t tick) { Next().Assign(event, tick); }

  // Uses up `count` numbers for events that nobody will read. At least capacity() must be appended
  // before the log is read again.
  void Skip(uint64_t count);

 private:
  KeptEvent& Next();

  size_t capacity_;
  uint64_t end_ = 1;
  std::vector<KeptEvent> ring_;
};

}  // namespace orrery
