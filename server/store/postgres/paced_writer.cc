#include "server/store/postgres/paced_writer.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <vector>

#include "sim/base/error.h"

namespace orrery::server::postgres {
namespace {

constexpr size_t kMaxUnflushedBytes = 1 << 20;

// A commit on another connection, which returns once the log so far is durable. PostgreSQL does not
// wait for a transaction that wrote nothing, so this one logs an empty message, which takes no
// lock.
absl::Status AwaitLog(Connection& sql) {
  return sql.Run("SELECT pg_logical_emit_message(true, 'orrery', ''::text) IS NULL");
}

}  // namespace

absl::Status PacedWriter::Write(size_t bytes, const char* sql, Values values) {
  if (unflushed_bytes_ >= kMaxUnflushedBytes) {
    ORRERY_RETURN_IF_ERROR(database_.Use(AwaitLog));
    unflushed_bytes_ = 0;
  }
  unflushed_bytes_ += bytes;
  return connection_.Run(sql, values);
}

absl::Status PacedWriter::Delete(const std::string& table, const std::string& condition,
                                 Values values) {
  struct Batch {
    std::vector<std::string> row_ids;
    size_t bytes = 0;
  };
  std::vector<Batch> batches;
  const std::string list =
      absl::StrCat("SELECT ctid::text, octet_length(bytes) FROM ", table, " WHERE ", condition);
  ORRERY_RETURN_IF_ERROR(connection_.Query(list.c_str(), values, [&](const Row& row) {
    if (batches.empty() || batches.back().bytes >= kMaxUnflushedBytes) batches.emplace_back();
    batches.back().row_ids.push_back(absl::StrCat("\"", row.Text(0), "\""));
    batches.back().bytes += row.Number(1);
    return absl::OkStatus();
  }));

  const std::string remove = absl::StrCat("DELETE FROM ", table, " WHERE ctid = ANY ($1::tid[])");
  for (const Batch& batch : batches) {
    const std::string array = absl::StrCat("{", absl::StrJoin(batch.row_ids, ","), "}");
    ORRERY_RETURN_IF_ERROR(Write(batch.bytes, remove.c_str(), {array}));
  }
  return absl::OkStatus();
}

}  // namespace orrery::server::postgres
