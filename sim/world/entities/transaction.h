#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/world/entities/entity_table.h"
#include "sim/world/entities/lighting.h"
#include "sim/world/entities/parts.h"

namespace orrery {

// Changes to a world's entities that can still be undone. They happen in place, so each command
// sees those before it, and what they replace is kept aside. Nothing derived is touched: the World
// brings that up to date afterwards, from the lists here.
class Transaction {
 public:
  // One part of each entity that was there before, as it was when first edited.
  template <EntityPart part>
  using Saved = std::vector<std::pair<Slot, decltype(CopyOf<part>(Entity()))>>;

  // What one transaction hands on to the next, cleared, so that a simulator's batch in each tick
  // finds its memory ready.
  class Memory {
    friend class Transaction;

    template <size_t... index>
    static std::tuple<Saved<static_cast<EntityPart>(index)>...> ListsFor(
        std::index_sequence<index...>);

    std::vector<EntityParts> saved_parts_;  // By slot.
    decltype(ListsFor(std::make_index_sequence<kEntityPartCount>())) saved_;
  };

  Transaction(EntityTable& entities, Lighting& lighting, EntityId& last_id, Memory& memory);
  Transaction(const Transaction&) = delete;
  ~Transaction();

  const EntityTable& entities() const { return entities_; }

  // A root with no model. The name is free.
  Slot Create(std::string name, bool transient);
  // A root that has its id already. That and its name are free.
  Slot Adopt(Entity entity);
  // The same for all the entities of a table that is empty, as in EntityTable::FillAll.
  absl::Status AdoptAll(LargeVector<Entity> entities);
  // With its descendants.
  void Destroy(Slot slot);
  void SetParent(Slot slot, Slot parent);
  void SetTraits(Slot slot, Traits traits);

  // The caller changes only the members of that part, and not the traits. The result is valid until
  // the next Create.
  template <EntityPart part>
  Entity& Edit(Slot slot) {
    if (NeedsSaving(slot, part)) {
      std::get<IndexOf(part)>(memory_.saved_).emplace_back(slot, CopyOf<part>(entities_[slot]));
    }
    return entities_[slot];
  }
  Entity& EditIdentity(Slot slot) { return Edit<EntityPart::kIdentity>(slot); }
  Placement& EditPlacement(Slot slot) { return Edit<EntityPart::kPlacement>(slot).placement; }
  Controller& EditController(Slot slot) { return Edit<EntityPart::kController>(slot).controller; }
  Lighting& EditLighting();

  void RollBack();

  bool empty() const;

  // An entity in any of these lists may be in destroyed() too.
  const std::vector<Slot>& created() const { return created_; }
  const std::vector<std::pair<Slot, Entity>>& destroyed() const { return destroyed_; }
  template <EntityPart part>
  const Saved<part>& edited() const {
    return std::get<IndexOf(part)>(memory_.saved_);
  }
  // The parent before the transaction, of each entity whose parent it has set.
  absl::flat_hash_map<Slot, Slot> OldParents() const;
  // The lighting before the transaction, if it has edited that.
  const std::optional<Lighting>& old_lighting() const { return old_lighting_; }
  // The entities with higher ids are those that it has created.
  EntityId last_old_id() const { return last_old_id_; }

 private:
  // A change to the shape of the trees. These are undone in reverse.
  struct Step {
    enum Kind : uint8_t { kCreated, kDestroyed, kReparented } kind;
    Slot slot;
    Slot old_parent = kNoSlot;
  };

  bool NeedsSaving(Slot slot, EntityPart part);

  EntityTable& entities_;
  Lighting& lighting_;
  EntityId& last_id_;
  EntityId last_old_id_;

  std::vector<Step> steps_;
  std::vector<Slot> created_;
  std::vector<std::pair<Slot, Entity>> destroyed_;
  Memory& memory_;
  std::optional<Lighting> old_lighting_;
};

}  // namespace orrery
