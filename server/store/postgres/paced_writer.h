#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "server/store/postgres/database.h"

namespace orrery::server::postgres {

// Makes large writes without holding up other commits. A commit waits until all the write-ahead log
// before it is on the disk, and on any synchronous standby. So a transaction that wrote hundreds of
// megabytes at once would delay the renewal of every lease until they had been copied. This waits
// for the log to catch up after each mebibyte, so no commit finds much ahead of it.
class PacedWriter {
 public:
  // `connection` is the one that writes, and may be in a transaction.
  PacedWriter(Database& database, Connection& connection)
      : database_(database), connection_(connection) {}

  // For statements that write little.
  Connection& connection() const { return connection_; }

  // Runs a statement that writes about `bytes`.
  absl::Status Write(size_t bytes, const char* sql, Values values);

  // Deletes the rows of `table` that meet `condition`. Deleting a row can log every page of its
  // column `bytes`, so it is paced too. The caller's transaction must have locked the rows' parent.
  absl::Status Delete(const std::string& table, const std::string& condition, Values values);

 private:
  Database& database_;
  Connection& connection_;
  size_t unflushed_bytes_ = 0;
};

}  // namespace orrery::server::postgres
