#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "server/host/archive/changes.h"
#include "sim/world/entities/entity_snapshot.h"

namespace orrery::server {

// Gathers the first entry of a world's log, which holds every entity. It copies them in slices from
// a snapshot, so the entry is the world as it was when this was constructed.
class FirstEntry {
 public:
  FirstEntry(const World& world, const WorldHeader& header, std::optional<HistoryChanges> history,
             const Receipts& receipts);

  // Copies up to `count` more entities, and returns true once all have been copied.
  bool CopyMore(size_t count);

  // Call these after that. Avatars and what they hold are transient, and are left out of the
  // changes unless those have a history.
  Changes TakeChanges() { return std::move(changes_); }
  std::span<const EntityId> transient() const { return transient_; }

 private:
  EntitySnapshot entities_;
  EntityId last_copied_ = 0;
  Changes changes_;
  std::vector<EntityId> transient_;
};

}  // namespace orrery::server
