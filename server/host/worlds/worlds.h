#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "server/host/worlds/host_factory.h"
#include "server/host/worlds/hosting_options.h"
#include "server/host/worlds/world_adoption.h"
#include "server/host/worlds/world_host.h"
#include "server/host/worlds/world_model_users.h"
#include "server/host/worlds/world_persistence.h"
#include "server/host/worlds/world_registry.h"
#include "server/host/worlds/world_threads.h"

namespace orrery::server {

// The way in to the server's worlds: requests create, reach and delete them here. It owns the parts
// that do the work. Thread-safe.
class Worlds {
 public:
  using Options = HostingOptions;
  // Gets the host on its strand; or else an error, on any thread. It is called exactly once.
  using Visitor = absl::AnyInvocable<void(absl::StatusOr<WorldHost*>)>;

  // `models` and `store` outlive this. Without a store, worlds are in memory only.
  Worlds(const ModelLibrary& models, const Options& options, Store* store = nullptr);
  // Closes every world, and waits for their tasks.
  ~Worlds();

  // A later Visit finds the world with its clock set. It is durable when its journal says so.
  absl::Status Create(const NewWorld& world);
  // It blocks, so from a strand or a gRPC callback call it through WorldThreads::RunBlocking.
  absl::Status Delete(std::string_view name);

  // Whether this server has the world, and still owns it.
  bool Contains(std::string_view name) const;
  // Up to `count` worlds whose names sort after `after`.
  std::vector<WorldSummary> List(std::string_view after, size_t count) const {
    return registry_.List(after, count);
  }

  // Takes a request to a world's strand. It is refused if too many are waiting there.
  void Visit(std::string_view name, Visitor visitor);
  // The same, once these models are in memory, so that the strand need not wait for the disk.
  void Visit(std::string name, std::vector<std::string> models, Visitor visitor);

  // Ends every world's streams, and refuses all later requests.
  void CloseAll();
  // CloseAll stops this token, for the streams that belong to no one world.
  std::stop_token closing() const { return closing_.get_token(); }

  const Options& options() const { return options_; }
  WorldThreads& threads() { return threads_; }
  WorldPersistence& persistence() { return persistence_; }
  WorldAdoption& adoption() { return adoption_; }
  ModelUsers& model_users() { return model_users_; }

 private:
  const ModelLibrary& models_;
  const Options options_;
  WorldThreads threads_;
  HostFactory factory_;
  WorldRegistry registry_;
  WorldPersistence persistence_;
  WorldAdoption adoption_;
  WorldModelUsers model_users_;
  std::stop_source closing_;
};

}  // namespace orrery::server
