#include "sim/world/entities/entity_snapshot.h"

#include <utility>
#include <vector>

namespace orrery {

EntitySnapshot::EntitySnapshot(const EntityTable& entities)
    : entities_(entities), last_id_(entities.size() == 0 ? 0 : entities.by_id().rbegin()->first) {
  entities_.snapshots_.push_back(this);
}

EntitySnapshot::~EntitySnapshot() { std::erase(entities_.snapshots_, this); }

const Entity& EntitySnapshot::operator[](Slot slot) const {
  const auto found = preserved_.find(slot);
  return found != preserved_.end() ? found->second : entities_[slot];
}

Slot EntitySnapshot::NextAfter(EntityId id) const {
  std::pair<EntityId, Slot> next(last_id_ + 1, kNoSlot);
  for (const auto* by_id : {&entities_.by_id(), &preserved_by_id_}) {
    const auto found = by_id->upper_bound(id);
    if (found != by_id->end() && found->first < next.first) next = *found;
  }
  return next.second;
}

bool EntitySnapshot::IsTransient(Slot slot) const {
  while (slot != kNoSlot && !(*this)[slot].transient) slot = (*this)[slot].parent;
  return slot != kNoSlot;
}

void EntitySnapshot::Preserve(Slot slot) {
  const Entity& entity = entities_[slot];
  if (entity.id <= last_id_ && preserved_.try_emplace(slot, entity).second) {
    preserved_by_id_.emplace(entity.id, slot);
  }
}

}  // namespace orrery
