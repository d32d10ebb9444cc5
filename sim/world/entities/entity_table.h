#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/large_vector.h"
#include "sim/base/prefetch.h"
#include "sim/world/entities/entity.h"

namespace orrery {

class EntitySnapshot;

// The error for a key that names nothing.
absl::Status NoSuchEntity(const EntityKey& key);

// A world's entities in one array, found by slot, name or id, and linked into trees.
class EntityTable {
 public:
  EntityTable() = default;
  EntityTable(const EntityTable&) = delete;
  EntityTable& operator=(const EntityTable&) = delete;

  // A free slot's entity has the id 0.
  const Entity& operator[](Slot slot) const { return entities_[slot]; }
  // An entity's id, name, parent and tags change only through the methods below.
  Entity& operator[](Slot slot) { return entities_[slot]; }

  // Starts to load into the cache what it takes to find and place the entity, if there is one.
  void PrefetchPlacement(Slot slot) const {
    if (slot < slot_count()) Prefetch(&entities_[slot], sizeof(Placement) + 2 * sizeof(EntityId));
  }

  // The same for the entities' first motions too. An entity leads to its motion, and that to its
  // route, so each of those steps is asked for all at once.
  void PrefetchMotions(std::span<const Slot> slots) const;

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

  // In no order. It is valid until the table changes.
  const absl::flat_hash_set<Slot>& WithTag(std::string_view tag) const;

  bool HasChildren(Slot slot) const { return FirstChild(slot) != kNoSlot; }
  // Whether any entity has a parent.
  bool has_trees() const { return child_count_ > 0; }

  // Calls visit(Slot child), which may remove that child.
  template <typename Visit>
  void ForEachChild(Slot slot, Visit visit) const {
    for (Slot child = FirstChild(slot), next = kNoSlot; child != kNoSlot; child = next) {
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

  // Fills an empty table with roots, by taking their array over, so each one's index is its slot.
  // It is quickest if they are sorted by id. If an id or a name is not unique, it stays empty.
  absl::Status FillAll(LargeVector<Entity> entities);

  void SetParent(Slot slot, Slot parent);

  // An entity's tags change only between these two.
  void UnindexTags(Slot slot);
  void IndexTags(Slot slot);

  // Call it before an entity is changed or emptied, so that each EntitySnapshot can copy it.
  void PreserveInSnapshots(Slot slot) const;

 private:
  friend class EntitySnapshot;

  struct Links {
    Slot first_child = kNoSlot;
    Slot previous = kNoSlot;
    Slot next = kNoSlot;
  };

  // Hashes and compares a slot as its entity's name, so that the index needs no copies of those.
  struct ByName {
    using is_transparent = void;

    std::string_view NameOf(Slot slot) const { return (*entities)[slot].name; }
    static std::string_view NameOf(std::string_view name) { return name; }

    size_t operator()(const auto& key) const { return absl::Hash<std::string_view>()(NameOf(key)); }
    bool operator()(const auto& a, const auto& b) const { return NameOf(a) == NameOf(b); }

    const LargeVector<Entity>* entities;
  };

  void Link(Slot slot);
  void Unlink(Slot slot);
  Slot FirstChild(Slot slot) const {
    return slot < links_.size() ? links_[slot].first_child : kNoSlot;
  }

  LargeVector<Entity> entities_;
  std::vector<Links> links_;  // By slot, up to the last that has been in a tree.
  size_t child_count_ = 0;
  std::vector<Slot> free_;
  absl::flat_hash_set<Slot, ByName, ByName> by_name_{0, ByName{&entities_}, ByName{&entities_}};
  absl::btree_map<EntityId, Slot> by_id_;
  absl::flat_hash_map<std::string, absl::flat_hash_set<Slot>> by_tag_;  // None is empty.
  mutable std::vector<EntitySnapshot*> snapshots_;  // Each adds and removes itself.
};

}  // namespace orrery
