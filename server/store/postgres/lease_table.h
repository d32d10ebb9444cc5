#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/store/postgres/database.h"
#include "server/store/store.h"

namespace orrery::server {

using PodId = uint64_t;
inline constexpr PodId kNoPod = 0;

// The pods of a cluster, and which of them owns each world.
struct ClusterState {
  struct Pod {
    std::string address;
    bool open = false;  // It takes new worlds.
    bool expired = false;
  };

  struct Lease {
    WorldKey world;
    PodId owner = kNoPod;
    bool serving = false;  // The owner has loaded it.
    double load = 0;       // As an owner last reported it.
  };

  std::map<PodId, Pod> pods;
  std::map<std::string, Lease, std::less<>> leases;  // One for every world, by name.
  uint64_t model_changes = 0;
};

// The leases in a database, as one pod reads and writes them. All of a pod's leases share one
// expiry, by the database's clock. Any thread may call anything, and calls block.
class LeaseTable {
 public:
  using Seconds = postgres::Database::Seconds;

  // No call waits longer than `lease_duration` for an answer.
  LeaseTable(std::shared_ptr<postgres::Database> database, Seconds lease_duration)
      : database_(std::move(database)), lease_duration_(lease_duration) {}

  PodId self() const { return database_->pod(); }
  Seconds lease_duration() const { return lease_duration_; }
  // The cluster's timeouts and intervals are all stated as fractions of the lease duration.
  std::chrono::nanoseconds LeaseFraction(double fraction) const {
    return std::chrono::duration_cast<std::chrono::nanoseconds>(lease_duration_ * fraction);
  }

  // Registers this pod, and makes its leases last for the lease duration from now.
  absl::Status Renew(const std::string& address, bool open, Seconds timeout);
  // Deregisters this pod, which leaves its worlds without an owner.
  absl::Status Resign();
  // The same for the pods whose leases have expired. Returns their addresses.
  absl::StatusOr<std::vector<std::string>> EvictExpired();

  absl::StatusOr<ClusterState> Read();

  // Takes those of the worlds that no other pod has, is writing, or has claimed since they were
  // read. Returns the only keys that can write them from now on.
  absl::StatusOr<std::vector<WorldKey>> Claim(std::span<const WorldKey> worlds);
  // These two do nothing unless the key is the latest. They do not wait for the disk, because the
  // next round makes up for one that is lost.
  absl::Status MarkServing(const WorldKey& world, double load);
  absl::Status Release(const WorldKey& world);

  // The models that have changed since the count was `seen`, each with the count of its change, in
  // that order.
  absl::StatusOr<std::map<uint64_t, std::string>> ModelChanges(uint64_t seen);

 private:
  absl::Status Run(const char* statement, postgres::Values values);
  absl::Status Query(const char* query, postgres::Values values,
                     absl::FunctionRef<void(const postgres::Row&)> visit);

  const std::shared_ptr<postgres::Database> database_;
  const Seconds lease_duration_;
};

}  // namespace orrery::server
