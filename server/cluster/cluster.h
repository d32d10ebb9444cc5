#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <memory>
#include <string>

#include "server/access/tls.h"

namespace orrery::server {

class Authority;
class Directory;
class ModelLibrary;
class SharedModels;
class Store;
class Worlds;

namespace postgres {
class Database;
}  // namespace postgres

// This server as one pod of those that share a database. Pods agree on nothing among themselves:
// each reads the roster, round after round, and does its own part. docs/cluster.md has the whole.
// Thread-safe.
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

  // After Stop, and after the gRPC servers have ended.
  virtual ~Cluster() = default;

  // A pod's life, in order. Each blocks.

  // Gets on the roster. The pods' port is `bound` to HOST:PORT.
  virtual absl::Status Join(const std::string& bound) = 0;
  // Starts to take worlds.
  virtual void Open() = 0;
  // Gives every world to the other pods, and takes no more. Calls are still forwarded.
  virtual void HandOver() = 0;
  // Hands over, fails the calls that it has forwarded, and gets off the roster.
  virtual void Stop() = 0;

  // For the pods' port. A forwarded call bears its caller's grant, signed by this authority.
  virtual const Tls& tls() const = 0;
  virtual const Authority& authority() const = 0;

  virtual Worlds& worlds() = 0;
  virtual Directory& directory() = 0;
  virtual SharedModels& models() = 0;

  // Whether its leases hold.
  virtual bool in_touch() const = 0;
  // Has the next round come soon.
  virtual void Wake() = 0;
};

}  // namespace orrery::server
