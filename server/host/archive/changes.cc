#include "server/host/archive/changes.h"

#include <utility>

#include "sim/world/hierarchy.h"

namespace orrery::server {
namespace {

// The sides that changed after the revision `since`.
Changes::Edit EditOf(const World& world, Slot slot, uint64_t since) {
  const Entity& entity = world.entity(slot);
  const Stamps& stamps = world.stamps(slot);
  Changes::Edit edit{.id = entity.id};
  if (stamps.described > since) {
    edit.identity = std::make_unique<Entity>(Entity{.name = entity.name,
                                                    .socket = entity.socket,
                                                    .model = entity.model,
                                                    .traits = entity.traits});
    if (entity.parent != kNoSlot) edit.parent_id = world.entity(entity.parent).id;
  }
  if (stamps.placed > since) edit.placement = std::make_unique<Placement>(entity.placement);
  if (stamps.animated > since) {
    edit.animation =
        std::make_unique<Changes::Animation>(Changes::Animation{entity.model, entity.controller});
  }
  return edit;
}

}  // namespace

ChangeTracker ChangeTracker::OfNew(const World& world, const Receipts& receipts) {
  ChangeTracker tracker;
  for (const auto& [id, slot] : world.entities().by_id()) tracker.touched_.insert(id);
  tracker.receipts_ = receipts;
  return tracker;
}

ChangeTracker ChangeTracker::OfStored(const World& world) {
  ChangeTracker tracker;
  tracker.revision_ = world.revision();
  tracker.last_id_ = world.last_id();
  return tracker;
}

Changes ChangeTracker::Take(const World& world) {
  TouchWhatChangedHands(world);
  Changes changes{.receipts = std::exchange(receipts_, {})};
  for (const EntityId id : std::exchange(touched_, {})) {
    const bool was_stored = WasStored(id);
    const Slot slot = world.entities().SlotOf(id);
    const bool transient = IsTransient(world.entities(), slot);
    if (slot != kNoSlot && !transient) {
      changes.edits.push_back(EditOf(world, slot, was_stored ? revision_ : 0));
    } else if (was_stored) {
      changes.despawned.push_back(id);
    }
    if (transient) {
      transient_.insert(id);
    } else {
      transient_.erase(id);
    }
  }
  revision_ = world.revision();
  last_id_ = world.last_id();
  return changes;
}

// What an avatar picks up or puts down takes along descendants that no command has touched. They
// are found from each entity that has a new parent.
void ChangeTracker::TouchWhatChangedHands(const World& world) {
  const EntityTable& entities = world.entities();
  std::vector<Slot> open;
  for (const EntityId id : touched_) {
    const Slot slot = entities.SlotOf(id);
    if (slot != kNoSlot && id <= last_id_ && world.stamps(slot).described > revision_ &&
        WasStored(id) == IsTransient(entities, slot)) {
      open.push_back(slot);
    }
  }
  while (!open.empty()) {
    const Slot slot = open.back();
    open.pop_back();
    touched_.insert(entities[slot].id);
    entities.ForEachChild(slot, [&](Slot child) { open.push_back(child); });
  }
}

}  // namespace orrery::server
