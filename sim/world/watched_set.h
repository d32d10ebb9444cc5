#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "sim/world/entities/entity.h"

namespace orrery {

// The entities of one world that some session sees. Sessions add and remove theirs from any thread,
// and the world takes the changes before its next tick.
class WatchedSet {
 public:
  struct Change {
    EntityId id = 0;
    bool watched = false;
  };

  // Each Add is matched by one Remove.
  void Add(EntityId id) {
    const std::lock_guard lock(mutex_);
    if (Count& count = counts_[id]; ++count.watchers == 1) Note(id, count);
  }
  void Remove(EntityId id) {
    const std::lock_guard lock(mutex_);
    if (Count& count = counts_[id]; --count.watchers == 0) Note(id, count);
  }

  // Appends the entities that may have gained their first watcher or lost their last.
  void TakeChanges(std::vector<Change>& out) {
    const std::lock_guard lock(mutex_);
    for (const EntityId id : noted_) {
      const auto count = counts_.find(id);
      count->second.noted = false;
      out.push_back({id, count->second.watchers > 0});
      if (count->second.watchers == 0) counts_.erase(count);
    }
    noted_.clear();
  }

 private:
  struct Count {
    uint32_t watchers = 0;
    bool noted = false;
  };

  void Note(EntityId id, Count& count) {
    if (!std::exchange(count.noted, true)) noted_.push_back(id);
  }

  std::mutex mutex_;
  absl::flat_hash_map<EntityId, Count> counts_;
  std::vector<EntityId> noted_;
};

}  // namespace orrery
