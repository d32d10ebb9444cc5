// Each statement here commits by itself, so a pod that freezes in one of these holds no lock.

#include "server/store/postgres/lease_table.h"

#include <absl/strings/str_join.h>

#include "sim/base/error.h"

namespace orrery::server {

using postgres::Row;

absl::Status LeaseTable::Renew(const std::string& address, bool open, Seconds timeout) {
  const auto renew = [&](postgres::Connection& sql) {
    return sql.Run(
        "INSERT INTO orrery.pods VALUES ($1, $2, $3 <> 0, now() + make_interval(secs => $4), $5) "
        "ON CONFLICT (id) DO UPDATE "
        "SET open = excluded.open, expiry = greatest(pods.expiry, excluded.expiry)",
        {self(), address, static_cast<uint64_t>(open), lease_duration_.count(),
         uint64_t{kStoreFormat}});
  };
  return database_->Use(renew, timeout);
}

absl::Status LeaseTable::Resign() { return Run("DELETE FROM orrery.pods WHERE id = $1", {self()}); }

absl::StatusOr<std::vector<std::string>> LeaseTable::EvictExpired() {
  // A pod that froze in the middle of a write still has its worlds' rows locked.
  ORRERY_RETURN_IF_ERROR(
      Run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
          "JOIN orrery.pods ON application_name = 'orrery ' || id "
          "WHERE expiry < now() AND usename = current_user",
          {}));
  std::vector<std::string> addresses;
  ORRERY_RETURN_IF_ERROR(Query("DELETE FROM orrery.pods WHERE expiry < now() RETURNING address", {},
                               [&](const Row& row) { addresses.push_back(row.Text(0)); }));
  return addresses;
}

// Pods are read last, so an owner that is not among them has just left.
absl::StatusOr<ClusterState> LeaseTable::Read() {
  ClusterState state;
  ORRERY_RETURN_IF_ERROR(Query(
      "SELECT name, id, epoch, owner, serving, load FROM orrery.worlds", {}, [&](const Row& row) {
        state.leases[row.Text(0)] = {.world = {row.Text(0), row.Number(1), row.Number(2)},
                                     .owner = row.Number(3),
                                     .serving = row.Number(4) != 0,
                                     .load = row.Real(5)};
      }));
  ORRERY_RETURN_IF_ERROR(
      Query("SELECT model_changes, id, address, open, expiry < now() "
            "FROM orrery.store LEFT JOIN orrery.pods ON true",
            {}, [&](const Row& row) {
              state.model_changes = row.Number(0);
              if (row.Number(1) == kNoPod) return;
              state.pods[row.Number(1)] = {row.Text(2), row.Number(3) != 0, row.Number(4) != 0};
            }));
  for (auto& [name, lease] : state.leases) {
    if (state.pods.contains(lease.owner)) continue;
    lease.owner = kNoPod;
    lease.serving = false;
  }
  return state;
}

absl::StatusOr<std::vector<WorldKey>> LeaseTable::Claim(std::span<const WorldKey> worlds) {
  const auto array_of = [&](uint64_t WorldKey::* field) {
    const auto print = [&](std::string* out, const WorldKey& world) {
      absl::StrAppend(out, world.*field);
    };
    return "{" + absl::StrJoin(worlds, ",", print) + "}";
  };
  std::vector<WorldKey> claimed;
  ORRERY_RETURN_IF_ERROR(Query(
      "UPDATE orrery.worlds SET owner = $3, epoch = epoch + 1, serving = false WHERE id IN ("
      "  SELECT id FROM orrery.worlds JOIN unnest($1::bigint[], $2::bigint[]) AS read (id, epoch)"
      "  USING (id, epoch) WHERE coalesce(owner, $3) = $3 FOR UPDATE OF worlds SKIP LOCKED"
      ") RETURNING name, id, epoch",
      {array_of(&WorldKey::id), array_of(&WorldKey::epoch), self()},
      [&](const Row& row) { claimed.push_back({row.Text(0), row.Number(1), row.Number(2)}); }));
  return claimed;
}

absl::Status LeaseTable::MarkServing(const WorldKey& world, double load) {
  return Run(
      "UPDATE orrery.worlds SET serving = true, load = $3 WHERE id = $1 AND epoch = $2 "
      "RETURNING set_config('synchronous_commit', 'off', true)",
      {world.id, world.epoch, load});
}

absl::Status LeaseTable::Release(const WorldKey& world) {
  return Run(
      "UPDATE orrery.worlds SET owner = NULL WHERE id = $1 AND epoch = $2 "
      "RETURNING set_config('synchronous_commit', 'off', true)",
      {world.id, world.epoch});
}

absl::StatusOr<std::map<uint64_t, std::string>> LeaseTable::ModelChanges(uint64_t seen) {
  std::map<uint64_t, std::string> changes;
  ORRERY_RETURN_IF_ERROR(Query("SELECT change, name FROM orrery.models WHERE change > $1", {seen},
                               [&](const Row& row) { changes[row.Number(0)] = row.Text(1); }));
  return changes;
}

absl::Status LeaseTable::Run(const char* statement, postgres::Values values) {
  return Query(statement, values, [](const Row&) {});
}

absl::Status LeaseTable::Query(const char* query, postgres::Values values,
                               absl::FunctionRef<void(const Row&)> visit) {
  const auto work = [&](postgres::Connection& sql) {
    return sql.Query(query, values, [&](const Row& row) {
      visit(row);
      return absl::OkStatus();
    });
  };
  return database_->Use(work, lease_duration_);
}

}  // namespace orrery::server
