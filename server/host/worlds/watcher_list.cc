#include "server/host/worlds/watcher_list.h"

#include <algorithm>
#include <utility>

namespace orrery::server {

void WatcherList::Remove(const WorldWatcher* watcher) {
  const auto found = std::ranges::find(watchers_, watcher, &std::shared_ptr<WorldWatcher>::get);
  if (found != watchers_.end()) removed_.push_back(std::move(*found));
}

void WatcherList::NotifyChanged(WorldHost& host) {
  // NOLINTNEXTLINE(modernize-loop-convert): a watcher may add another.
  for (size_t i = 0; i < watchers_.size(); ++i) {
    if (watchers_[i]) watchers_[i]->OnWorldChanged(host);
  }
}

void WatcherList::NotifyClosed(const absl::Status& why) {
  for (const auto& watcher : std::exchange(watchers_, {})) {
    if (watcher) watcher->OnWorldClosed(why);
  }
}

void WatcherList::Refresh() {
  if (const auto removed = std::exchange(removed_, {}); !removed.empty()) {
    std::erase(watchers_, nullptr);
  }
  has_audience_ = std::ranges::any_of(
      watchers_, [](const auto& watcher) { return watcher && watcher->has_audience(); });
}

}  // namespace orrery::server
