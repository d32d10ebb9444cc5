#include "server/store/postgres/log_table.h"

#include "server/store/checks.h"
#include "server/store/postgres/history_table.h"
#include "sim/base/error.h"

namespace orrery::server::postgres {
namespace {

absl::Status InsertParts(PacedWriter& writer, const LogEntry& entry) {
  for (size_t i = 0; i < entry.parts.size(); ++i) {
    ORRERY_RETURN_IF_ERROR(writer.Write(entry.parts[i].size(),
                                        "INSERT INTO orrery.log VALUES ($1, $2, $3, $4, $5, $6)",
                                        {entry.world.id, entry.sequence, i, entry.parts.size(),
                                         Crc32(entry.parts[i]), Bytea{entry.parts[i]}}));
  }
  return absl::OkStatus();
}

// Returns whether the entry is the next of its world.
absl::StatusOr<uint64_t> Advance(Connection& sql, const LogEntry& entry) {
  const WorldKey& world = entry.world;
  if (entry.sequence == 1) {
    return sql.Number(
        "INSERT INTO orrery.worlds VALUES ($1, $2, 1, 1) ON CONFLICT DO NOTHING RETURNING 1",
        {world.id, world.name});
  }
  return sql.Number(
      "UPDATE orrery.worlds SET last_sequence = $3 "
      "WHERE id = $1 AND epoch = $2 AND last_sequence = $3 - 1 RETURNING 1",
      {world.id, world.epoch, entry.sequence});
}

}  // namespace

absl::Status AppendEntry(PacedWriter& writer, const LogEntry& entry) {
  Connection& sql = writer.connection();
  ORRERY_ASSIGN_OR_RETURN(const uint64_t next, Advance(sql, entry));
  if (next != 0) {
    ORRERY_RETURN_IF_ERROR(ChangeHistory(writer, entry));
    return InsertParts(writer, entry);
  }
  ORRERY_ASSIGN_OR_RETURN(
      const uint64_t again,
      sql.Number("SELECT 1 FROM orrery.worlds WHERE id = $1 AND epoch = $2 AND last_sequence = $3",
                 {entry.world.id, entry.world.epoch, entry.sequence}));
  return again != 0 ? absl::OkStatus() : StaleWrite(entry.world);
}

absl::Status ReplaceEntries(PacedWriter& writer, const LogEntry& checkpoint) {
  Connection& sql = writer.connection();
  const WorldKey& world = checkpoint.world;
  ORRERY_ASSIGN_OR_RETURN(
      const uint64_t fits,
      sql.Number("UPDATE orrery.worlds SET first_sequence = $3 WHERE id = $1 AND epoch = $2 "
                 "AND $3 BETWEEN first_sequence AND last_sequence RETURNING 1",
                 {world.id, world.epoch, checkpoint.sequence}));
  if (fits == 0) return StaleWrite(world);
  ORRERY_RETURN_IF_ERROR(writer.Delete("orrery.log", "world = $1 AND sequence <= $2",
                                       {world.id, checkpoint.sequence}));
  return InsertParts(writer, checkpoint);
}

absl::Status DeleteEntries(PacedWriter& writer, const WorldKey& world) {
  Connection& sql = writer.connection();
  ORRERY_ASSIGN_OR_RETURN(
      const uint64_t locked,
      sql.Number("SELECT 1 FROM orrery.worlds WHERE id = $1 AND epoch = $2 FOR UPDATE",
                 {world.id, world.epoch}));
  if (locked != 0) {
    ORRERY_RETURN_IF_ERROR(DeleteHistory(writer, world));
    ORRERY_RETURN_IF_ERROR(writer.Delete("orrery.log", "world = $1", {world.id}));
  }
  ORRERY_RETURN_IF_ERROR(
      sql.Run("DELETE FROM orrery.worlds WHERE id = $1 AND epoch = $2", {world.id, world.epoch}));
  ORRERY_ASSIGN_OR_RETURN(const uint64_t left,
                          sql.Number("SELECT 1 FROM orrery.worlds WHERE id = $1", {world.id}));
  return left == 0 ? absl::OkStatus() : StaleWrite(world);
}

absl::Status ReadEntries(Connection& sql, const WorldKey& world, Store::PartVisitor visit) {
  LogExtent extent;
  ORRERY_RETURN_IF_ERROR(
      sql.Query("SELECT first_sequence, last_sequence FROM orrery.worlds WHERE id = $1", {world.id},
                [&](const Row& row) {
                  extent = {row.Number(0), row.Number(1)};
                  return absl::OkStatus();
                }));
  LogReader reader(world, extent, visit);
  ORRERY_RETURN_IF_ERROR(
      sql.Query("SELECT sequence, part, parts, crc32, bytes FROM orrery.log WHERE world = $1 "
                "ORDER BY sequence, part",
                {world.id}, [&](const Row& row) {
                  return reader.Take(
                      {row.Number(0), row.Number(1), row.Number(2), row.Number(3), row.Bytes(4)});
                }));
  return reader.Finish();
}

}  // namespace orrery::server::postgres
