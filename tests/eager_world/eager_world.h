#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/world/world.h"

namespace orrery {

// The plain twin of a World. It takes the same commands, and then moves every entity and looks for
// its events in every tick. It has no envelopes, timers or caches, and keeps every event.
class EagerWorld {
 public:
  struct Place {
    Transform transform;
    Sphere bounds;
    bool moving = false;
  };

  struct RaisedEvent {
    bool operator==(const RaisedEvent&) const = default;

    Event::Kind kind = Event::Kind::kMarker;
    double time = 0;
    EntityId entity_id = 0;
    std::string marker;
  };

  explicit EagerWorld(const WorldOptions& options) : options_(options) {}

  absl::Status Apply(std::span<const Command> commands, ModelLookup find_model);
  // Only entities for which `has_markers` holds raise markers.
  void Tick(absl::FunctionRef<bool(EntityId)> has_markers);

  double time() const { return static_cast<double>(tick_) / options_.tick_hz; }
  const EntityTable& entities() const { return entities_; }
  const std::vector<RaisedEvent>& events() const { return events_; }
  // Of every entity at a world time, from the present parameters.
  std::map<EntityId, Place> PlacesAt(double at) const;

 private:
  bool IsMoving(Slot slot) const;
  void DropFinishedGlides();

  WorldOptions options_;
  uint64_t tick_ = 0;
  EntityTable entities_;
  Lighting lighting_;
  EntityId last_id_ = 0;
  std::vector<RaisedEvent> events_;
};

}  // namespace orrery
