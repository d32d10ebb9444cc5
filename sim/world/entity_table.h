#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "sim/world/command.h"
#include "sim/world/entity.h"

namespace orrery {

// The error for a key that names nothing.
absl::Status NoSuchEntity(const EntityKey& key);

// A world's entities in one array, found by slot, name or id, and linked into trees.
class EntityTable {
 public:
  // A free slot's entity has the id 0.
  const Entity& operator[](Slot slot) const { return entities_[slot]; }
  // An entity's id, name and parent change only through the methods below.
  Entity& operator[](Slot slot) { return entities_[slot]; }

  size_t size() const { return by_id_.size(); }
  // Every slot is below this.
  Slot slot_count() const { return static_cast<Slot>(entities_.size()); }

  // kNoSlot if there is none.
  Slot SlotOf(std::string_view name) const;
  Slot SlotOf(EntityId id) const;
  Slot SlotOfKey(const EntityKey& key) const;
  // The same, with an error to show a user.
  absl::StatusOr<Slot> Find(const EntityKey& key) const;

  // Oldest first.
  const absl::btree_map<EntityId, Slot>& by_id() const { return by_id_; }

  bool HasChildren(Slot slot) const { return links_[slot].first_child != kNoSlot; }

  // Calls visit(Slot child), which may remove that child.
  template <typename Visit>
  void ForEachChild(Slot slot, Visit visit) const {
    for (Slot child = links_[slot].first_child, next = kNoSlot; child != kNoSlot; child = next) {
      next = links_[child].next;
      visit(child);
    }
  }

  // A slot is reserved, filled, emptied and released. Between the last two it can be filled again,
  // which is how a despawn is undone.
  Slot Reserve();
  void Fill(Slot slot, Entity entity);
  Entity Empty(Slot slot);  // It must have no children.
  void Release(Slot slot) { free_.push_back(slot); }

  void SetParent(Slot slot, Slot parent);

 private:
  struct Links {
    Slot first_child = kNoSlot;
    Slot previous = kNoSlot;
    Slot next = kNoSlot;
  };

  void Link(Slot slot);
  void Unlink(Slot slot);

  std::vector<Entity> entities_;
  std::vector<Links> links_;
  std::vector<Slot> free_;
  absl::flat_hash_map<std::string, Slot> by_name_;
  absl::btree_map<EntityId, Slot> by_id_;
};

}  // namespace orrery
