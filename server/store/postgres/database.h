#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/store/postgres/connection.h"

namespace orrery::server::postgres {

// Orrery's tables in a PostgreSQL database, as one pod reaches them. A connection that breaks is
// replaced when one is next needed. Thread-safe.
class Database {
 public:
  using Work = absl::FunctionRef<absl::Status(Connection&)>;
  using Seconds = Connection::Seconds;

  // Long enough to read the largest row of format 1.
  static constexpr Seconds kTimeout{30};

  // Makes the tables if there are none, or upgrades them. If no server answers yet, it waits so
  // long for one.
  static absl::StatusOr<std::shared_ptr<Database>> Open(const std::string& url, Seconds wait = {});

  // Drawn at random, from 1 to 2^53. Connections are named after it.
  uint64_t pod() const { return pod_; }
  // As Connection's.
  const std::string& local_host() const { return local_host_; }

  // Lends `work` a connection. Each of its statements commits by itself. How the database has
  // failed goes to the log, because callers of the API are not to learn its address.
  absl::Status Use(Work work, Seconds timeout = kTimeout);
  // Commits what `work` does, unless it fails.
  absl::Status Transact(Work work, const char* begin = "BEGIN");

 private:
  explicit Database(std::string url);

  absl::StatusOr<std::unique_ptr<Connection>> Borrow();
  absl::Status TryUse(Work work, Seconds timeout);

  const std::string url_;
  const uint64_t pod_;
  std::string local_host_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::chrono::steady_clock::time_point quiet_until_;  // So that an outage does not fill the log.
};

}  // namespace orrery::server::postgres
