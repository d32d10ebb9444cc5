#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "server/host/worlds/world_host.h"

namespace orrery::server {

// The hosts of this server's worlds, by name. Thread-safe.
class WorldRegistry {
 public:
  using HostOrError = absl::StatusOr<std::shared_ptr<WorldHost>>;
  // Stands for work that is not finished while any copy of it exists.
  using Pending = std::shared_ptr<void>;

  // If the store is `shared`, a world that is not here is reported as moved instead of missing.
  explicit WorldRegistry(bool shared) : shared_(shared) {}

  HostOrError Find(std::string_view name) const;
  // Up to `count` worlds whose names sort after `after`.
  std::vector<WorldSummary> List(std::string_view after, size_t count) const;
  // Calls `visit` on each world's strand, and `done` on any thread once no `pending` is left.
  void VisitAll(const std::function<void(WorldHost&, const Pending& pending)>& visit,
                std::function<void()> done) const;

  // If there is no world `name`, adds the host that `create` returns. `create` is given the number
  // of worlds, and runs under the registry's lock.
  HostOrError FindOrAdd(const std::string& name, absl::FunctionRef<HostOrError(size_t)> create);
  // Adds a host, in place of any other of its name. Returns false if the registry has closed.
  bool Put(const std::shared_ptr<WorldHost>& host);
  // Returns false, and does nothing, unless this very host is registered.
  bool Remove(const WorldHost& host);

  // Closes and removes every world, and refuses new ones.
  void CloseAll();

 private:
  const bool shared_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<WorldHost>, std::less<>> hosts_;
  bool closed_ = false;
};

}  // namespace orrery::server
