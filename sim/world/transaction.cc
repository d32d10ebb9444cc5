#include "sim/world/transaction.h"

#include <ranges>

namespace orrery {

Transaction::Transaction(EntityTable& entities, Lighting& lighting, EntityId& last_id,
                         Memory& memory)
    : entities_(entities),
      lighting_(lighting),
      last_id_(last_id),
      last_old_id_(last_id),
      saved_sides_(memory.saved_sides),
      placements_(memory.placements) {}

Transaction::~Transaction() {
  for (const auto& [slot, old] : placements_) saved_sides_[slot] = 0;
  for (const auto& [slot, old] : controllers_) saved_sides_[slot] = 0;
  for (const auto& [slot, old] : descriptions_) saved_sides_[slot] = 0;
  placements_.clear();
}

bool Transaction::NeedsSaving(Slot slot, Side side) {
  if (entities_[slot].id > last_old_id_) return false;
  if (slot >= saved_sides_.size()) saved_sides_.resize(entities_.slot_count());
  return (std::exchange(saved_sides_[slot], saved_sides_[slot] | side) & side) == 0;
}

Slot Transaction::Create(std::string name, bool transient) {
  return Adopt({.transient = transient, .id = last_id_ + 1, .name = std::move(name)});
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
  if (NeedsSaving(slot, kPlacement)) placements_.emplace_back(slot, placement);
  return placement;
}

Controller& Transaction::EditController(Slot slot) {
  Controller& controller = entities_[slot].controller;
  if (NeedsSaving(slot, kController)) controllers_.emplace_back(slot, controller);
  return controller;
}

Entity& Transaction::EditDescription(Slot slot) {
  Entity& entity = entities_[slot];
  if (NeedsSaving(slot, kDescription)) {
    descriptions_.emplace_back(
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
  for (auto& [slot, old] : placements_) entities_[slot].placement = std::move(old);
  for (auto& [slot, old] : controllers_) entities_[slot].controller = std::move(old);
  for (auto& [slot, old] : descriptions_) {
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
