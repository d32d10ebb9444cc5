#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "sim/world/entities/entity_table.h"
#include "sim/world/event.h"
#include "sim/world/timer_table.h"
#include "sim/world/watched_set.h"

namespace orrery {

// Whose clips raise their markers.
enum class MarkerScope : uint8_t { kAll, kWatched };

// Raises the events that follow from entities' parameters: markers, clip ends and arrivals.
//
// However many ticks it is given at once, it looks at each entity that is due only once, and builds
// only the events that the log can keep. The rest are counted. So a late tick does not make the
// next one later, and its memory is bounded by the log's.
class EventScheduler {
 public:
  // `entities` outlives this.
  EventScheduler(const EntityTable& entities, double tick_hz, MarkerScope scope);

  // Null unless the scope is kWatched.
  const std::shared_ptr<WatchedSet>& watched() const { return watched_; }

  // Call these after an entity's controller or placement has changed, and after it has despawned.
  void ScheduleAnimation(Slot slot, double now);
  void ScheduleArrival(Slot slot, double now);
  void Forget(Slot slot);

  // Appends the events of the ticks (from, to] to `log`: by their times, and equal times by slot.
  void Raise(uint64_t from, uint64_t to, EventLog& log);
  // Those of the last Raise, by slot.
  std::span<const Arrival> arrivals() const { return arrivals_; }

  // Whether the entity's timers are what its parameters say.
  bool IsConsistent(Slot slot, double now) const;

 private:
  // An event without its entity's name and id, which are looked up only if it is kept.
  struct Pending {
    bool operator<(const Pending& other) const {
      return std::tie(time, tick, order) < std::tie(other.time, other.tick, other.order);
    }

    double time = 0;
    uint64_t tick = 0;  // In which it is due.
    uint64_t order = 0;
    Slot slot = kNoSlot;
    Event::Kind kind = Event::Kind::kMarker;
    uint8_t layer = 0;
    std::string_view clip;
    std::string_view marker;
  };

  double TimeOf(uint64_t tick) const { return static_cast<double>(tick) / tick_hz_; }
  uint64_t TickAt(double due) const;
  bool RaisesMarkers(Slot slot) const;
  double NextAnimationEvent(Slot slot, double after) const;
  double NextArrival(Slot slot, double after) const;

  void TakeWatchChanges(double now);
  void CollectAnimationEvents();
  void CollectArrivals();
  void Add(Pending event, double due);
  void DropOldest();

  const EntityTable& entities_;
  const double tick_hz_;
  const std::shared_ptr<WatchedSet> watched_;
  std::vector<bool> is_watched_;  // By slot.
  TimerTable animation_timers_;
  TimerTable arrival_timers_;

  // Of one call of Raise.
  uint64_t from_ = 0;
  uint64_t to_ = 0;
  size_t capacity_ = 0;
  uint64_t added_ = 0;
  uint64_t dropped_ = 0;
  std::optional<Pending> oldest_kept_;  // Once `capacity_` events are known to be no older.

  // Kept between ticks for their memory.
  std::vector<Pending> pending_;
  std::vector<Slot> due_;
  std::vector<Arrival> arrivals_;
  std::vector<WatchedSet::Change> watch_changes_;
};

}  // namespace orrery
