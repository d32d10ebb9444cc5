#include "sim/world/watched_set.h"

#include <utility>

namespace orrery {

void WatchedSet::AddListener() {
  const std::lock_guard lock(mutex_);
  ++listeners_;
}

void WatchedSet::RemoveListener() {
  const std::lock_guard lock(mutex_);
  --listeners_;
}

void WatchedSet::Count(EntityId id, bool takes_markers, int change) {
  const std::lock_guard lock(mutex_);
  Watchers& watchers = watchers_[id];
  const bool was_watched = IsWatched(watchers);
  if (watchers.all == 0) ++size_;
  watchers.all += change;
  if (takes_markers) watchers.taking_markers += change;
  if (watchers.all == 0) --size_;
  if (watchers.noted || (watchers.all > 0 && IsWatched(watchers) == was_watched)) return;
  watchers.noted = true;
  noted_.push_back(id);
}

void WatchedSet::TakeChanges(std::vector<Change>& out) {
  const std::lock_guard lock(mutex_);
  const bool all_count = listeners_ > 0 || size_ <= kMaxUnreadEntities;
  if (std::exchange(all_count_, all_count) != all_count) {
    for (const auto& [id, watchers] : watchers_) {
      if (!watchers.noted && watchers.taking_markers == 0) out.push_back({id, all_count});
    }
  }
  for (const EntityId id : noted_) {
    const auto found = watchers_.find(id);
    found->second.noted = false;
    out.push_back({id, IsWatched(found->second)});
    if (found->second.all == 0) watchers_.erase(found);
  }
  noted_.clear();
}

}  // namespace orrery
