#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/host/worlds/hosting_options.h"
#include "server/host/worlds/world_host.h"
#include "server/host/worlds/world_threads.h"

namespace orrery::server {

// A request to create a world.
struct NewWorld {
  std::string name;
  WorldOptions options;  // Its limits are ignored: every world gets the server's.
  ClockPatch clock;      // By default the world runs, at the pace 1.
  IfExists if_exists = IfExists::kFail;
  uint64_t tick = 0;
  std::optional<double> history_seconds;
};

// Makes hosts that have the server's limits, threads and models. Thread-safe.
class HostFactory {
 public:
  // The references outlive it and its hosts' tasks.
  HostFactory(const HostingOptions& options, WorldThreads& threads, const ModelLibrary& models)
      : options_(options), threads_(threads), models_(models) {}

  absl::Status Validate(const NewWorld& world) const;
  // Returns the host of a valid new world, with its clock set. Nothing of it is stored yet.
  std::shared_ptr<WorldHost> Create(const NewWorld& world) const;
  // Returns a host on which nothing has run, for WorldHost::Resume or SetAside.
  std::shared_ptr<WorldHost> CreateBlank(const std::string& name, WorldOptions options) const;

 private:
  const HostingOptions& options_;
  WorldThreads& threads_;
  const ModelLibrary& models_;
};

}  // namespace orrery::server
