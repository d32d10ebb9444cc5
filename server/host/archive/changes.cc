#include "server/host/archive/changes.h"

#include <utility>

#include "sim/world/entities/hierarchy.h"

namespace orrery::server {
namespace {

// The parts that changed after the revision `since`.
Changes::Edit EditOf(const World& world, Slot slot, uint64_t since) {
  const Entity& entity = world.entity(slot);
  Changes::Edit edit{.parts = world.stamps(slot).ChangedAfter(since),
                     .entity = {.transient = entity.transient,
                                .id = entity.id,
                                .name = entity.name,
                                .model = entity.model}};
  ForEachEntityPart([&]<EntityPart part> {
    if (edit.parts.Has(part)) MembersOf<part>(edit.entity) = MembersOf<part>(entity);
  });
  if (entity.parent != kNoSlot) edit.parent_id = world.entity(entity.parent).id;
  return edit;
}

}  // namespace

ChangeTracker ChangeTracker::OfStored(const World& world, bool with_avatars) {
  ChangeTracker tracker;
  tracker.with_avatars_ = with_avatars;
  tracker.revision_ = world.revision();
  tracker.last_id_ = world.last_id();
  return tracker;
}

Changes ChangeTracker::Take(const World& world, bool with_avatars) {
  if (std::exchange(with_avatars_, with_avatars) != with_avatars) TouchAvatars(world);
  TouchReparentedSubtrees(world);
  Changes changes{.receipts = std::exchange(receipts_, {})};
  changes.edits.reserve(touched_.size());
  for (const EntityId id : std::exchange(touched_, {})) {
    const bool was_stored = WasStored(id);
    const Slot slot = world.entities().SlotOf(id);
    const bool transient = IsLeftOut(world, slot);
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

bool ChangeTracker::IsLeftOut(const World& world, Slot slot) const {
  return !with_avatars_ && IsTransient(world.entities(), slot);
}

// Also those that were left out last time, which may have been put down since.
void ChangeTracker::TouchAvatars(const World& world) {
  touched_.insert(transient_.begin(), transient_.end());
  for (const auto& [id, slot] : world.entities().by_id()) {
    if (IsTransient(world.entities(), slot)) touched_.insert(id);
  }
}

// What an avatar picks up or puts down takes along descendants that no command has touched. They
// are found from each entity that has a new parent.
void ChangeTracker::TouchReparentedSubtrees(const World& world) {
  const EntityTable& entities = world.entities();
  std::vector<Slot> open;
  for (const EntityId id : touched_) {
    const Slot slot = entities.SlotOf(id);
    if (slot != kNoSlot && id <= last_id_ &&
        world.stamps(slot)[EntityPart::kIdentity] > revision_ &&
        WasStored(id) == IsLeftOut(world, slot)) {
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
