#include "sim/world/entities/entity_table.h"

#include <algorithm>
#include <utility>

#include "sim/base/check.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/world/entities/entity_snapshot.h"

namespace orrery {

void EntityTable::PrefetchMotions(std::span<const Slot> slots) const {
  for (const Slot slot : slots) PrefetchPlacement(slot);
  for (const Slot slot : slots) entities_[slot].placement.motions.Prefetch(sizeof(Motion));
  for (const Slot slot : slots) {
    const SharedArray<Motion>& motions = entities_[slot].placement.motions;
    const Path* const path = motions.empty() ? nullptr : std::get_if<Path>(&motions[0].kind);
    if (path != nullptr) path->route.Prefetch();
  }
}

Slot EntityTable::SlotOf(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? *found : kNoSlot;
}

Slot EntityTable::SlotOf(EntityId id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? found->second : kNoSlot;
}

Slot EntityTable::SlotOfKey(const EntityKey& key) const {
  return std::visit([&](const auto& name_or_id) { return SlotOf(name_or_id); }, key);
}

absl::StatusOr<Slot> EntityTable::Find(const EntityKey& key) const {
  if (const Slot slot = SlotOfKey(key); slot != kNoSlot) return slot;
  return NoSuchEntity(key);
}

absl::Status NoSuchEntity(const EntityKey& key) {
  const auto* name = std::get_if<std::string>(&key);
  if (name == nullptr) {
    return NotFound("ENTITY_NOT_FOUND", "no entity has the id %d", std::get<EntityId>(key));
  }
  if (name->empty()) return InvalidArgument("INVALID_NAME", "entity is required: give its name");
  return NotFound("ENTITY_NOT_FOUND", "there is no entity %s; it is not spawned yet, or is gone",
                  Quoted(*name));
}

Slot EntityTable::Reserve() {
  if (free_.empty()) {
    entities_.emplace_back();
    return slot_count() - 1;
  }
  const Slot slot = free_.back();
  free_.pop_back();
  return slot;
}

void EntityTable::Fill(Slot slot, Entity entity) {
  by_id_.emplace(entity.id, slot);
  entities_[slot] = std::move(entity);
  by_name_.insert(slot);
  IndexTags(slot);
  Link(slot);
}

absl::Status EntityTable::FillAll(LargeVector<Entity> entities) {
  constexpr Slot kEntitiesAhead = 8;
  ORRERY_CHECK(by_id_.empty());
  entities_ = std::move(entities);
  free_.clear();
  by_name_.reserve(entities_.size());
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (slot + 2 * kEntitiesAhead < slot_count()) Prefetch(entities_[slot + 2 * kEntitiesAhead]);
    if (slot + kEntitiesAhead < slot_count()) by_name_.prefetch(slot + kEntitiesAhead);
    Entity& entity = entities_[slot];
    entity.parent = kNoSlot;
    entity.socket_node = kNone;
    by_id_.try_emplace(by_id_.end(), entity.id, slot);
    if (entity.id == 0 || by_id_.size() != slot + 1 || !by_name_.insert(slot).second) {
      absl::Status error =
          DataLoss("BAD_STATE", "entity %s has no id and name of its own", Quoted(entity.name));
      by_id_.clear();
      by_name_.clear();
      by_tag_.clear();
      entities_.clear();
      return error;
    }
    IndexTags(slot);
  }
  return absl::OkStatus();
}

Entity EntityTable::Empty(Slot slot) {
  ORRERY_CHECK(!HasChildren(slot));
  Unlink(slot);
  UnindexTags(slot);
  by_name_.erase(slot);
  by_id_.erase(entities_[slot].id);
  return std::exchange(entities_[slot], {});
}

void EntityTable::SetParent(Slot slot, Slot parent) {
  Unlink(slot);
  entities_[slot].parent = parent;
  Link(slot);
}

void EntityTable::PreserveInSnapshots(Slot slot) const {
  for (EntitySnapshot* const snapshot : snapshots_) snapshot->Preserve(slot);
}

const absl::flat_hash_set<Slot>& EntityTable::WithTag(std::string_view tag) const {
  static const absl::flat_hash_set<Slot> kNobody;
  const auto found = by_tag_.find(ToAbsl(tag));
  return found != by_tag_.end() ? found->second : kNobody;
}

void EntityTable::IndexTags(Slot slot) {
  for (const std::string& tag : entities_[slot].traits->tags) by_tag_[tag].insert(slot);
}

void EntityTable::UnindexTags(Slot slot) {
  for (const std::string& tag : entities_[slot].traits->tags) {
    const auto tagged = by_tag_.find(tag);
    tagged->second.erase(slot);
    if (tagged->second.empty()) by_tag_.erase(tagged);
  }
}

void EntityTable::Link(Slot slot) {
  const Slot parent = entities_[slot].parent;
  if (parent == kNoSlot) return;
  ++child_count_;
  links_.resize(std::max<size_t>(links_.size(), std::max(slot, parent) + 1));
  const Slot next = std::exchange(links_[parent].first_child, slot);
  links_[slot].next = next;
  if (next != kNoSlot) links_[next].previous = slot;
}

void EntityTable::Unlink(Slot slot) {
  const Slot parent = entities_[slot].parent;
  if (parent == kNoSlot) return;
  --child_count_;
  const Slot previous = std::exchange(links_[slot].previous, kNoSlot);
  const Slot next = std::exchange(links_[slot].next, kNoSlot);
  (previous != kNoSlot ? links_[previous].next : links_[parent].first_child) = next;
  if (next != kNoSlot) links_[next].previous = previous;
}

}  // namespace orrery
