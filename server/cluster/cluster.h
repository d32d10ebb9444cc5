#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <memory>
#include <string>

#include "server/access/tls.h"

namespace orrery::server {

class Authority;
class ModelLibrary;
class SharedModels;
class Store;
class WorldDirectory;
class Worlds;

namespace postgres {
class Database;
}  // namespace postgres

// This server as one of the pods that share a database. Pods do not coordinate directly: the
// database alone decides which one owns a world. In each round a pod reads the cluster's state,
// and claims, loads or releases worlds to match it. See docs/cluster.md. Thread-safe.
class Cluster {
 public:
  struct Options {
    std::string listen;                      // --cluster-listen
    std::string address;                     // --cluster-address
    std::chrono::duration<double> lease{5};  // --lease-seconds
  };

  // `models` has not been opened yet. All that is given outlives this.
  static absl::StatusOr<std::unique_ptr<Cluster>> Create(
      std::shared_ptr<postgres::Database> database, Store& store, Worlds& worlds,
      ModelLibrary& models, const Options& options);

  // Destroy it after Stop, and after the gRPC servers have ended.
  virtual ~Cluster() = default;

  // Call these four in this order. Each blocks.

  // Registers this pod in the database. `bound` is the HOST:PORT on which it listens for pods.
  virtual absl::Status Join(const std::string& bound) = 0;
  virtual void StartTakingWorlds() = 0;
  // Gives every world to the other pods, and takes no more. Calls are still forwarded.
  virtual void HandOver() = 0;
  // Hands over, fails the calls that it has forwarded, and deregisters this pod.
  virtual void Stop() = 0;

  // These secure the pods' port. A forwarded call carries its caller's grant, signed by this
  // authority.
  virtual const Tls& tls() const = 0;
  virtual const Authority& authority() const = 0;

  virtual Worlds& worlds() = 0;
  virtual WorldDirectory& directory() = 0;
  virtual SharedModels& models() = 0;

  virtual bool holds_leases() const = 0;
  // Makes the next round start soon.
  virtual void Wake() = 0;
};

}  // namespace orrery::server
