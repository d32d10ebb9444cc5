#include "server/host/worlds/first_entry.h"

namespace orrery::server {

FirstEntry::FirstEntry(const World& world, const WorldHeader& header,
                       std::optional<HistoryChanges> history, const Receipts& receipts)
    : entities_(world.entities()),
      changes_{.header = header, .history = std::move(history), .receipts = receipts} {
  changes_.edits.reserve(world.entities().size());
}

bool FirstEntry::CopyMore(size_t count) {
  for (; count > 0; --count) {
    const Slot slot = entities_.NextAfter(last_copied_);
    if (slot == kNoSlot) return true;
    const Entity& entity = entities_[slot];
    last_copied_ = entity.id;
    if (!changes_.history && entities_.IsTransient(slot)) {
      transient_.push_back(entity.id);
      continue;
    }
    changes_.edits.push_back(
        {.parts = EntityParts::All(),
         .entity = entity,
         .parent_id = entity.parent == kNoSlot ? 0 : entities_[entity.parent].id});
  }
  return false;
}

}  // namespace orrery::server
