#include "sim/world/observer.h"

#include "sim/world/hierarchy.h"

namespace orrery {

absl::StatusOr<Slot> Observer::Find(const EntityKey& key) const {
  const Slot slot = world_->entities().SlotOfKey(key);
  if (slot == kNoSlot || !Sees(slot)) return NoSuchEntity(key);
  return slot;
}

const Controller& Observer::ControllerOf(Slot slot) const {
  const Entity& entity = world_->entity(slot);
  const Controller* const own = PrivateControllerOf(entity);
  return own != nullptr ? *own : entity.controller;
}

Transform Observer::TransformOf(Slot slot) const {
  if (time_ == world_->time() && !IsPrivatelyPlaced(slot)) return world_->transform(slot);
  const Entity& entity = world_->entity(slot);
  if (entity.parent == kNoSlot) return entity.placement.At(time_);
  return CarriedBy(world_->entity(entity.parent), TransformOf(entity.parent),
                   ControllerOf(entity.parent), entity, time_);
}

bool Observer::IsPrivatelyPlaced(Slot slot) const {
  if (controllers_ == nullptr || controllers_->empty()) return false;
  for (const Entity* entity = &world_->entity(slot); entity->parent != kNoSlot;) {
    const Entity& parent = world_->entity(entity->parent);
    if (entity->socket_node != kNone && PrivateControllerOf(parent) != nullptr) return true;
    entity = &parent;
  }
  return false;
}

const Controller* Observer::PrivateControllerOf(const Entity& entity) const {
  if (controllers_ == nullptr) return nullptr;
  const auto found = controllers_->find(entity.id);
  const bool current = found != controllers_->end() && found->second.model == entity.model;
  return current ? &found->second.controller : nullptr;
}

}  // namespace orrery
