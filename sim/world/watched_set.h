#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "sim/world/entities/entity.h"

namespace orrery {

// The entities of one world that raise markers because some session sees them. Sessions add and
// remove theirs from any thread, and the world takes the changes before its next tick.
//
// A predicting client takes no markers, and a thousand such clients see a quarter of a million
// walkers. So in a large set, an entity whose markers would reach nobody does not count.
class WatchedSet {
 public:
  // Up to this size every entity counts, for a reader that asks for earlier events later on. The
  // footsteps of more would overwrite the log within seconds anyway.
  static constexpr size_t kMaxUnreadEntities = 10'000;

  struct Change {
    EntityId id = 0;
    bool watched = false;
  };

  // Each Add is matched by one Remove with the same arguments.
  void Add(EntityId id, bool takes_markers) { Count(id, takes_markers, 1); }
  void Remove(EntityId id, bool takes_markers) { Count(id, takes_markers, -1); }

  // A listener takes the markers of all that any session sees.
  void AddListener();
  void RemoveListener();

  // Appends the entities that may have started or stopped counting.
  void TakeChanges(std::vector<Change>& out);

 private:
  struct Watchers {
    int32_t all = 0;
    int32_t taking_markers : 31 = 0;
    bool noted : 1 = false;
  };

  void Count(EntityId id, bool takes_markers, int change);
  bool IsWatched(const Watchers& watchers) const {
    return (all_count_ ? watchers.all : watchers.taking_markers) > 0;
  }

  std::mutex mutex_;
  absl::flat_hash_map<EntityId, Watchers> watchers_;
  std::vector<EntityId> noted_;
  size_t size_ = 0;  // How many have a watcher.
  size_t listeners_ = 0;
  bool all_count_ = true;  // Whether watchers that take no markers count too.
};

}  // namespace orrery
