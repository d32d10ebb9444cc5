#include "server/store/sqlite/log_table.h"

#include "server/store/checks.h"
#include "server/store/sqlite/history_table.h"
#include "sim/base/error.h"

namespace orrery::server::sqlite {
namespace {

absl::StatusOr<LogExtent> ExtentOf(Connection& connection, const WorldKey& world) {
  LogExtent extent;
  ORRERY_RETURN_IF_ERROR(
      connection.Query("SELECT first_sequence, last_sequence FROM worlds WHERE id = ?", {world.id},
                       [&](const Row& row) {
                         extent = {row.Number(0), row.Number(1)};
                         return absl::OkStatus();
                       }));
  return extent;
}

absl::Status InsertParts(Connection& connection, const LogEntry& entry) {
  for (size_t i = 0; i < entry.parts.size(); ++i) {
    ORRERY_RETURN_IF_ERROR(connection.Run("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?)",
                                          {entry.world.id, entry.sequence, i, entry.parts.size(),
                                           Crc32(entry.parts[i]), Blob{entry.parts[i]}}));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AppendEntry(Connection& connection, const LogEntry& entry) {
  ORRERY_ASSIGN_OR_RETURN(const LogExtent extent, ExtentOf(connection, entry.world));
  if (entry.sequence == extent.last) return absl::OkStatus();
  if (entry.sequence != extent.last + 1) return StaleWrite(entry.world);
  if (entry.sequence == 1) {
    ORRERY_ASSIGN_OR_RETURN(
        const uint64_t added,
        connection.Number("INSERT OR IGNORE INTO worlds VALUES (?, ?, 1, 1) RETURNING 1",
                          {entry.world.id, entry.world.name}));
    if (added == 0) return StaleWrite(entry.world);
  } else {
    ORRERY_RETURN_IF_ERROR(connection.Run("UPDATE worlds SET last_sequence = ? WHERE id = ?",
                                          {entry.sequence, entry.world.id}));
  }
  ORRERY_RETURN_IF_ERROR(ChangeHistory(connection, entry));
  return InsertParts(connection, entry);
}

absl::Status ReplaceEntries(Connection& connection, const LogEntry& checkpoint) {
  ORRERY_ASSIGN_OR_RETURN(const LogExtent extent, ExtentOf(connection, checkpoint.world));
  if (checkpoint.sequence < extent.first || checkpoint.sequence > extent.last) {
    return StaleWrite(checkpoint.world);
  }
  const Values place = {checkpoint.sequence, checkpoint.world.id};
  ORRERY_RETURN_IF_ERROR(
      connection.Run("DELETE FROM log WHERE sequence <= ? AND world = ?", place));
  ORRERY_RETURN_IF_ERROR(
      connection.Run("UPDATE worlds SET first_sequence = ? WHERE id = ?", place));
  return InsertParts(connection, checkpoint);
}

absl::Status ReadEntries(Connection& connection, const WorldKey& world, Store::PartVisitor visit) {
  ORRERY_ASSIGN_OR_RETURN(const LogExtent extent, ExtentOf(connection, world));
  LogReader reader(world, extent, visit);
  ORRERY_RETURN_IF_ERROR(connection.Query(
      "SELECT sequence, part, parts, crc32, bytes FROM log WHERE world = ? ORDER BY sequence, part",
      {world.id}, [&](const Row& row) {
        return reader.Take(
            {row.Number(0), row.Number(1), row.Number(2), row.Number(3), row.Bytes(4)});
      }));
  return reader.Finish();
}

}  // namespace orrery::server::sqlite
