#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/world/entity_table.h"
#include "sim/world/lighting.h"

namespace orrery {

// Changes to a world's entities that can still be undone. They happen in place, so each command
// sees those before it, and what they replace is kept aside. Nothing derived is touched: the World
// brings that up to date afterwards, from the lists here.
class Transaction {
 public:
  // One side of each entity that was there before, as it was when first edited.
  template <typename Value>
  using Saved = std::vector<std::pair<Slot, Value>>;

  struct Description {
    Sparse<std::string> socket;
    int socket_node = kNone;
    ModelRef model;
    Sparse<Traits> traits;
  };

  // What one transaction hands on to the next, cleared, so that a simulator's batch in each tick
  // finds its memory ready.
  struct Memory {
    std::vector<uint8_t> saved_sides;  // By slot.
    Saved<Placement> placements;
  };

  Transaction(EntityTable& entities, Lighting& lighting, EntityId& last_id, Memory& memory);
  Transaction(const Transaction&) = delete;
  ~Transaction();

  const EntityTable& entities() const { return entities_; }

  // A root with no model. The name is free.
  Slot Create(std::string name, bool transient);
  // A root that has its id already. That and its name are free.
  Slot Adopt(Entity entity);
  // With its descendants.
  void Destroy(Slot slot);
  void SetParent(Slot slot, Slot parent);

  // What these return is valid until the next Create.
  Placement& EditPlacement(Slot slot);
  Controller& EditController(Slot slot);
  Entity& EditDescription(Slot slot);  // For the members that a Description has.
  Lighting& EditLighting();

  void RollBack();

  // An entity in any of these lists may be in destroyed() too.
  const std::vector<Slot>& created() const { return created_; }
  const std::vector<std::pair<Slot, Entity>>& destroyed() const { return destroyed_; }
  const Saved<Placement>& placements() const { return placements_; }
  const Saved<Controller>& controllers() const { return controllers_; }
  const Saved<Description>& descriptions() const { return descriptions_; }

 private:
  // A change to the shape of the trees. These are undone in reverse.
  struct Step {
    enum Kind : uint8_t { kCreated, kDestroyed, kReparented } kind;
    Slot slot;
    Slot old_parent = kNoSlot;
  };

  enum Side : uint8_t { kPlacement = 1, kController = 2, kDescription = 4 };

  bool NeedsSaving(Slot slot, Side side);

  EntityTable& entities_;
  Lighting& lighting_;
  EntityId& last_id_;
  EntityId last_old_id_;

  std::vector<Step> steps_;
  std::vector<Slot> created_;
  std::vector<std::pair<Slot, Entity>> destroyed_;
  std::vector<uint8_t>& saved_sides_;
  Saved<Placement>& placements_;
  Saved<Controller> controllers_;
  Saved<Description> descriptions_;
  std::optional<Lighting> old_lighting_;
};

}  // namespace orrery
