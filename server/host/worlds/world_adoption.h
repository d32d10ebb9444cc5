#pragma once

#include <absl/functional/any_invocable.h>

#include <memory>

#include "server/host/worlds/world_persistence.h"
#include "server/host/worlds/world_registry.h"
#include "server/host/worlds/world_threads.h"

namespace orrery::server {

// Starts and stops serving the worlds of a shared store, as this server gains and loses their
// leases. Thread-safe.
class WorldAdoption {
 public:
  using Done = absl::AnyInvocable<void(WorldRegistry::HostOrError)>;

  // The references outlive it.
  WorldAdoption(WorldPersistence& persistence, WorldRegistry& registry, WorldThreads& threads,
                const ModelLibrary& models)
      : persistence_(persistence), registry_(registry), threads_(threads), models_(models) {}

  // Serves a stored world until `lease_term` expires, or sets it aside if it cannot be loaded. It
  // blocks while the world is read, and calls `done` once the world has also reserved ids. After an
  // error the caller should try again.
  void Adopt(const WorldKey& key, std::shared_ptr<const LeaseTerm> lease_term, Done done);
  // Closes and unloads a world. Flush its journal to learn when all of it is stored.
  void StopServing(WorldHost& host);

 private:
  void Register(const WorldPersistence::Loaded& loaded);

  WorldPersistence& persistence_;
  WorldRegistry& registry_;
  WorldThreads& threads_;
  const ModelLibrary& models_;
};

}  // namespace orrery::server
