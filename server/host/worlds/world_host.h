#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/world/world.h"

namespace orrery::server {

class ModelLibrary;
class Strand;
class WorldHost;

// Told on a world's strand what becomes of it.
class WorldWatcher {
 public:
  virtual ~WorldWatcher() = default;

  // After each tick of a running world. In a paused one, soon after any change or RequestPublish;
  // several may merge.
  virtual void OnWorldChanged(WorldHost& host) = 0;

  // The world was deleted, or the server is stopping. The host then drops the watcher.
  virtual void OnWorldClosed(const absl::Status& why) = 0;
};

// A world with its clock and its one writer, a strand. Commands and reads run on that strand,
// between ticks. Post, PostAfter, name and incarnation are safe anywhere; all else belongs to the
// strand.
class WorldHost : public std::enable_shared_from_this<WorldHost> {
 public:
  using Task = absl::AnyInvocable<void()>;

  // The host lives until a posted task has run. Tasks still run after the world has closed.
  void Post(Task task);

  // The same after a delay, unless the world closes first.
  void PostAfter(std::chrono::steady_clock::duration delay, Task task);

  const std::string& name() const { return name_; }
  uint64_t incarnation() const { return incarnation_; }

  const World& world() const { return world_; }
  bool paused() const;
  double pace() const;
  bool closed() const;

  absl::StatusOr<Applied> Apply(std::span<const Command> commands);

  // Both are safe inside a watcher's call. The host keeps a watcher alive.
  void Watch(std::shared_ptr<WorldWatcher> watcher);
  void Unwatch(const WorldWatcher* watcher);

  // Has the watchers called soon, even though the world is paused and has not changed.
  void RequestPublish();

 private:
  std::string name_;
  uint64_t incarnation_;
  World world_;
};

}  // namespace orrery::server
