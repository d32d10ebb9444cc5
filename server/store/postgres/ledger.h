#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/store/postgres/database.h"
#include "server/store/store.h"

namespace orrery::server {

using PodId = uint64_t;
inline constexpr PodId kNoPod = 0;

// Who is in a cluster, and who has which world.
struct Roster {
  struct Pod {
    std::string address;
    bool open = false;  // To more worlds.
    bool expired = false;
  };

  struct Lease {
    WorldKey world;
    PodId owner = kNoPod;
    bool serving = false;  // The owner has loaded it.
    double load = 0;       // As an owner last reported it.
  };

  std::map<PodId, Pod> pods;
  std::map<std::string, Lease, std::less<>> leases;  // Of every world, by name.
  uint64_t model_changes = 0;
};

// The leases in a database, as one pod reads and writes them. All of a pod's leases share one
// expiry, by the database's clock. Any thread may call anything, and calls block.
class Ledger {
 public:
  using Seconds = postgres::Database::Seconds;

  // A lease lasts for `term`, and no call waits longer than that for an answer.
  Ledger(std::shared_ptr<postgres::Database> database, Seconds term)
      : database_(std::move(database)), term_(term) {}

  PodId self() const { return database_->pod(); }
  Seconds term() const { return term_; }

  // Puts this pod on the roster, and has its leases last for a term from now.
  absl::Status Renew(const std::string& address, bool open, Seconds patience);
  // Takes this pod off the roster, which leaves its worlds without an owner.
  absl::Status Resign();
  // The same for the pods whose leases have expired. Returns their addresses.
  absl::StatusOr<std::vector<std::string>> EvictExpired();

  absl::StatusOr<Roster> Read();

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
  const Seconds term_;
};

}  // namespace orrery::server
