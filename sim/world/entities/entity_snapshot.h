#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/node_hash_map.h>

#include "sim/world/entities/entity_table.h"

namespace orrery {

// A table's entities as they were at one moment, for a reader that takes them a few at a time while
// the world goes on. It is copy-on-write: taking it costs nothing, and an entity is copied only
// when a Transaction first changes or destroys it.
//
// Create, read and destroy it only on the thread that changes the table, between transactions. The
// table outlives it.
class EntitySnapshot {
 public:
  explicit EntitySnapshot(const EntityTable& entities);
  EntitySnapshot(const EntitySnapshot&) = delete;
  EntitySnapshot& operator=(const EntitySnapshot&) = delete;
  ~EntitySnapshot();

  // Slots, the parents' included, are as they were at that moment. The reference is valid until the
  // table next changes.
  const Entity& operator[](Slot slot) const;
  // The oldest entity whose id is above `id`, or kNoSlot.
  Slot NextAfter(EntityId id) const;
  // Whether the entity or an ancestor was transient.
  bool IsTransient(Slot slot) const;

  // How many entities it has had to copy.
  size_t preserved_count() const { return preserved_.size(); }

 private:
  friend class EntityTable;

  void Preserve(Slot slot);

  const EntityTable& entities_;
  const EntityId last_id_;  // Entities with higher ids came later.
  absl::node_hash_map<Slot, Entity> preserved_;
  absl::btree_map<EntityId, Slot> preserved_by_id_;
};

}  // namespace orrery
