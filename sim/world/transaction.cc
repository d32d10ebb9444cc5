#include "sim/world/transaction.h"

#include <ranges>

namespace orrery {

Slot Transaction::Create(std::string name, bool transient) {
  return Adopt({.id = last_id_ + 1, .name = std::move(name), .transient = transient});
}

Slot Transaction::Adopt(Entity entity) {
  last_id_ = std::max(last_id_, entity.id);
  entity.parent = kNoSlot;
  entity.socket_node = kNone;
  const Slot slot = entities_.Reserve();
  entities_.Fill(slot, std::move(entity));
  steps_.push_back({Step::kCreated, slot});
  created_.push_back(slot);
  return slot;
}

void Transaction::Destroy(Slot slot) {
  entities_.ForEachChild(slot, [&](Slot child) { Destroy(child); });
  destroyed_.emplace_back(slot, entities_.Empty(slot));
  steps_.push_back({Step::kDestroyed, slot});
}

void Transaction::SetParent(Slot slot, Slot parent) {
  steps_.push_back({Step::kReparented, slot, EditDescription(slot).parent});
  entities_.SetParent(slot, parent);
}

Placement& Transaction::EditPlacement(Slot slot) {
  Placement& placement = entities_[slot].placement;
  if (NeedsSaving(placements_, slot)) placements_.values.emplace_back(slot, placement);
  return placement;
}

Controller& Transaction::EditController(Slot slot) {
  Controller& controller = entities_[slot].controller;
  if (NeedsSaving(controllers_, slot)) controllers_.values.emplace_back(slot, controller);
  return controller;
}

Entity& Transaction::EditDescription(Slot slot) {
  Entity& entity = entities_[slot];
  if (NeedsSaving(descriptions_, slot)) {
    descriptions_.values.emplace_back(
        slot, Description{entity.socket, entity.socket_node, entity.model, entity.traits});
  }
  return entity;
}

Lighting& Transaction::EditLighting() {
  if (!old_lighting_) old_lighting_ = lighting_;
  return lighting_;
}

void Transaction::RollBack() {
  for (const Step& step : steps_ | std::views::reverse) {
    switch (step.kind) {
      case Step::kCreated:
        entities_.Empty(step.slot);
        entities_.Release(step.slot);
        break;
      case Step::kDestroyed:
        entities_.Fill(step.slot, std::move(destroyed_.back().second));
        destroyed_.pop_back();
        break;
      case Step::kReparented:
        entities_.SetParent(step.slot, step.old_parent);
        break;
    }
  }
  for (auto& [slot, old] : placements_.values) entities_[slot].placement = std::move(old);
  for (auto& [slot, old] : controllers_.values) entities_[slot].controller = std::move(old);
  for (auto& [slot, old] : descriptions_.values) {
    Entity& entity = entities_[slot];
    entity.socket = std::move(old.socket);
    entity.socket_node = old.socket_node;
    entity.model = std::move(old.model);
    entity.traits = std::move(old.traits);
  }
  if (old_lighting_) lighting_ = *old_lighting_;
  last_id_ = last_old_id_;
}

}  // namespace orrery
