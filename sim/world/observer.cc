#include "sim/world/observer.h"

#include "sim/world/entities/hierarchy.h"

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

Sphere Observer::BoundsOf(Slot slot) const {
  const Entity& entity = world_->entity(slot);
  const Controller& controller = ControllerOf(slot);
  if (&controller == &entity.controller && time_ == world_->time() && !IsPrivatelyPlaced(slot)) {
    return world_->bounds(slot);
  }
  return TransformOf(slot) *
         (entity.model ? orrery::BoundsOf(entity.model->rig(), controller) : Sphere());
}

void Observer::Query(const Region& region, std::vector<Slot>& out) const {
  Query(region, out, SIZE_MAX);
}

bool Observer::Query(const Region& region, std::vector<Slot>& out, size_t max_candidates) const {
  const auto first = std::ssize(out);
  if (time_ == world_->time()) {
    if (!world_->octree().Query(region, out, max_candidates)) return false;
  } else {  // The octree knows only the present.
    if (world_->entities().size() > max_candidates) return false;
    const Observer shared(*world_, nullptr, time_);
    for (const auto& [id, slot] : world_->entities().by_id()) {
      if (Touches(region, shared.BoundsOf(slot))) out.push_back(slot);
    }
  }
  const auto unseen = [&](Slot slot) { return !Sees(slot); };
  out.erase(std::remove_if(out.begin() + first, out.end(), unseen), out.end());
  return true;
}

void Observer::Query(const Ray& ray, std::vector<Crossing>& out) const {
  const auto first = std::ssize(out);
  world_->octree().Query(ray, out);
  const auto unseen = [&](const Crossing& crossing) { return !Sees(crossing.slot); };
  out.erase(std::remove_if(out.begin() + first, out.end(), unseen), out.end());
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
