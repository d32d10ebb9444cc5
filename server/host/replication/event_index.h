#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <vector>

#include "sim/world/event.h"

namespace orrery::server {

// A world's latest events, by the entities that they name.
class EventIndex {
 public:
  // Takes the events from the number `first` on.
  void Rebuild(const EventLog& log, uint64_t first, bool with_markers);

  // The entities that they name, once each.
  std::span<const EntityId> entities() const { return entities_; }
  // The numbers of those that name the entity, in order.
  std::span<const uint64_t> Of(EntityId id) const {
    return named_[id & mask_] ? Find(id) : std::span<const uint64_t>();
  }

 private:
  void Add(EntityId id, uint64_t number);
  std::span<const uint64_t> Find(EntityId id) const;

  // A filter by the low bits of an id. Most entities that clients ask about have no event, and a
  // clear bit says so without a look at the map.
  std::vector<bool> named_{false};
  uint64_t mask_ = 0;
  std::vector<EntityId> entities_;
  absl::flat_hash_map<EntityId, absl::InlinedVector<uint64_t, 2>> numbers_;
};

}  // namespace orrery::server
