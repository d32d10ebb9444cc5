#pragma once

#include <absl/status/status.h>

#include <atomic>
#include <memory>
#include <vector>

namespace orrery::server {

class WorldHost;

// Follows a world: its sessions, a stream of its events or of its pictures. It is called on the
// world's strand.
class WorldWatcher {
 public:
  virtual ~WorldWatcher() = default;

  // Called after each tick of a running world. In a paused world it is called soon after a change
  // or a RequestPublish, and one call may stand for several of those.
  virtual void OnWorldChanged(WorldHost& host) = 0;

  // The world was deleted or has moved, or the server is stopping. The host then drops the watcher.
  virtual void OnWorldClosed(const absl::Status& why) = 0;

  // Whether a client would be interrupted if the world closed.
  virtual bool has_audience() const { return true; }
};

// The watchers of one world, which may add and remove watchers while they are being notified. All
// but has_audience belongs to the world's strand.
class WatcherList {
 public:
  void Add(std::shared_ptr<WorldWatcher> watcher) { watchers_.push_back(std::move(watcher)); }
  // The watcher is not notified again. It may be the caller, so it lives until the next Refresh.
  void Remove(const WorldWatcher* watcher);

  void NotifyChanged(WorldHost& host);
  // Also removes every watcher.
  void NotifyClosed(const absl::Status& why);

  // Frees the removed watchers and updates has_audience. Call it when no watcher is running.
  void Refresh();
  bool has_audience() const { return has_audience_; }

 private:
  std::vector<std::shared_ptr<WorldWatcher>> watchers_;  // Null where one has been removed.
  std::vector<std::shared_ptr<WorldWatcher>> removed_;
  std::atomic<bool> has_audience_ = false;
};

}  // namespace orrery::server
