#include "tests/eager_world/eager_world.h"

#include <algorithm>

#include "sim/world/commands/interpreter.h"
#include "sim/world/entities/hierarchy.h"

namespace orrery {

absl::Status EagerWorld::Apply(std::span<const Command> commands, ModelLookup find_model) {
  Transaction::Memory memory;
  Transaction transaction(entities_, lighting_, last_id_, memory);
  const absl::StatusOr<Applied> applied =
      Interpreter(transaction, find_model, options_.limits, time()).RunAll(commands);
  if (!applied.ok()) transaction.RollBack();
  for (const auto& [slot, entity] : transaction.destroyed()) entities_.Release(slot);
  DropFinishedGlides();
  return applied.status();
}

void EagerWorld::Tick(absl::FunctionRef<bool(EntityId)> has_markers) {
  const double from = time();
  ++tick_;
  const auto first = std::ssize(events_);
  for (Slot slot = 0; slot < entities_.slot_count(); ++slot) {
    const Entity& entity = entities_[slot];
    if (!entity.model) continue;
    CollectEvents(entity.model->rig(), entity.controller, {from, time()},
                  [&](const AnimationEvent& event) {
                    const Event::Kind kind = Event::KindOf(event);
                    if (kind == Event::Kind::kMarker && !has_markers(entity.id)) return;
                    events_.push_back({kind, event.time, entity.id, std::string(event.marker)});
                  });
  }
  for (Slot slot = 0; slot < entities_.slot_count(); ++slot) {
    const Entity& entity = entities_[slot];
    double arrival = from;
    while ((arrival = entity.placement.NextArrival(arrival)) <= time()) {
      events_.push_back({Event::Kind::kArrival, arrival, entity.id});
    }
  }
  std::ranges::stable_sort(events_.begin() + first, events_.end(), {}, &RaisedEvent::time);
  DropFinishedGlides();
}

std::map<EntityId, EagerWorld::Place> EagerWorld::PlacesAt(double at) const {
  std::map<EntityId, Place> places;
  for (const auto& [id, slot] : entities_.by_id()) {
    const Entity& entity = entities_[slot];
    const Transform transform = WorldTransformAt(entities_, slot, at);
    const Sphere own = entity.model ? BoundsOf(entity.model->rig(), entity.controller) : Sphere();
    places[id] = {transform, transform * own, IsMoving(slot)};
  }
  return places;
}

bool EagerWorld::IsMoving(Slot slot) const {
  const Entity& entity = entities_[slot];
  if (entity.placement.RestTime() > time()) return true;
  if (entity.parent == kNoSlot) return false;
  const Entity& parent = entities_[entity.parent];
  return IsMoving(entity.parent) ||
         (entity.socket_node != kNone && !IsStill(parent.controller, parent.model->rig(), time()));
}

void EagerWorld::DropFinishedGlides() {
  for (const auto& [id, slot] : entities_.by_id()) {
    DropFinishedGlide(entities_[slot].placement, time());
  }
}

}  // namespace orrery
