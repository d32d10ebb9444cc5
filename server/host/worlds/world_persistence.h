#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "server/host/worlds/host_factory.h"
#include "server/host/worlds/world_registry.h"
#include "server/store/store.h"

namespace orrery::server {

// Loads whole worlds from the store, and adds them to it and deletes them from it. Once a world is
// stored, its own Journal writes its changes. Thread-safe. The methods that return a status block,
// so never call those on a strand or in a gRPC callback.
class WorldPersistence {
 public:
  struct Loaded {
    std::shared_ptr<WorldHost> host;  // It is not yet in the registry.
    std::set<ModelRef> models;        // The models that its entities use.
  };

  // All that is given outlives it. Without a `store`, worlds are in memory only.
  WorldPersistence(const HostingOptions& options, Store* store, const ModelLibrary& models,
                   const HostFactory& factory, WorldRegistry& registry);
  ~WorldPersistence();

  // Resumes every world of a store that is not shared. Call it before any world is created.
  absl::Status LoadAll();
  absl::StatusOr<Loaded> Load(const WorldKey& key, std::shared_ptr<const LeaseTerm> lease_term);
  // Registers a placeholder for a world that cannot be loaded. The world keeps its name and its
  // data in the store, and every request for it is answered with `cause`.
  std::shared_ptr<WorldHost> SetAside(const WorldKey& key, const absl::Status& cause);

  // Has a host that was just created start to store its world, unless that was deferred.
  void OnCreated(WorldHost& host);
  // Keeps the next world that is created with this name out of the store, while it is seeded.
  void DeferStoring(std::string name);
  bool IsDeferred(const std::string& name) const;
  // Stores a deferred world, in one entry. In a shared store the world then closes here, and waits
  // for a server to adopt it.
  absl::Status StoreDeferred(std::string_view name);
  // Adds a new world to a shared store, for some server to adopt. ABORTED if the name is taken.
  absl::Status CreateInStore(const NewWorld& world);

  // Deletes a world from the store and from the registry.
  absl::Status Delete(WorldHost& host);
  // Takes a world out of the registry, and leaves it in the store.
  void Unload(const WorldHost& host);

 private:
  absl::Status StoreAndClose(WorldHost& host);
  absl::Status DeleteSetAside(const std::string& name);

  const HostingOptions& options_;
  const ModelLibrary& models_;
  const HostFactory& factory_;
  WorldRegistry& registry_;
  const std::unique_ptr<Archive> archive_;  // Null without a store.

  mutable std::mutex mutex_;
  std::map<std::string, WorldKey> set_aside_;
  std::set<std::string> deferred_;
};

}  // namespace orrery::server
