#include "server/store/sqlite/log_table.h"

#include <zlib.h>

#include "sim/base/error.h"

namespace orrery::server::sqlite {
namespace {

// The sequences of a world's entries. Both are 0 if there is no such world.
struct Extent {
  uint64_t first = 0;
  uint64_t last = 0;
};

absl::StatusOr<Extent> ExtentOf(Connection& connection, const WorldKey& world) {
  Extent extent;
  ORRERY_RETURN_IF_ERROR(
      connection.Query("SELECT first_sequence, last_sequence FROM worlds WHERE id = ?", {world.id},
                       [&](const Row& row) {
                         extent = {row.Number(0), row.Number(1)};
                         return absl::OkStatus();
                       }));
  return extent;
}

absl::Status OutOfTurn(const LogEntry& entry) {
  return MakeError(absl::StatusCode::kAborted, "STALE_WRITE",
                   absl::StrFormat("entry %d does not fit the log of world %s, which was deleted "
                                   "or has gone on without it",
                                   entry.sequence, Quoted(entry.world.name)));
}

absl::Status InsertParts(Connection& connection, const LogEntry& entry) {
  for (size_t i = 0; i < entry.parts.size(); ++i) {
    ORRERY_RETURN_IF_ERROR(connection.Run("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?)",
                                          {entry.world.id, entry.sequence, i, entry.parts.size(),
                                           Crc32(entry.parts[i]), Blob{entry.parts[i]}}));
  }
  return absl::OkStatus();
}

absl::Status BadEntry(uint64_t sequence, std::string_view fault) {
  return DataLoss("STORE_DAMAGED", "entry %d of its log %s", sequence, fault);
}

}  // namespace

uint64_t Crc32(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

absl::Status AppendEntry(Connection& connection, const LogEntry& entry) {
  ORRERY_ASSIGN_OR_RETURN(const Extent extent, ExtentOf(connection, entry.world));
  if (entry.sequence == extent.last) return absl::OkStatus();
  if (entry.sequence != extent.last + 1) return OutOfTurn(entry);
  if (entry.sequence == 1) {
    ORRERY_ASSIGN_OR_RETURN(
        const uint64_t added,
        connection.Number("INSERT OR IGNORE INTO worlds VALUES (?, ?, 1, 1) RETURNING 1",
                          {entry.world.id, entry.world.name}));
    if (added == 0) return OutOfTurn(entry);
  } else {
    ORRERY_RETURN_IF_ERROR(connection.Run("UPDATE worlds SET last_sequence = ? WHERE id = ?",
                                          {entry.sequence, entry.world.id}));
  }
  return InsertParts(connection, entry);
}

absl::Status ReplaceEntries(Connection& connection, const LogEntry& checkpoint) {
  ORRERY_ASSIGN_OR_RETURN(const Extent extent, ExtentOf(connection, checkpoint.world));
  if (checkpoint.sequence < extent.first || checkpoint.sequence > extent.last) {
    return OutOfTurn(checkpoint);
  }
  const Values place = {checkpoint.sequence, checkpoint.world.id};
  ORRERY_RETURN_IF_ERROR(
      connection.Run("DELETE FROM log WHERE sequence <= ? AND world = ?", place));
  ORRERY_RETURN_IF_ERROR(
      connection.Run("UPDATE worlds SET first_sequence = ? WHERE id = ?", place));
  return InsertParts(connection, checkpoint);
}

absl::Status ReadEntries(Connection& connection, const WorldKey& world, Store::PartVisitor visit) {
  ORRERY_ASSIGN_OR_RETURN(const Extent extent, ExtentOf(connection, world));
  if (extent.last == 0) {
    return NotFound("WORLD_NOT_FOUND", "the store has no world %s", Quoted(world.name));
  }
  uint64_t sequence = extent.first;
  uint64_t part = 0;
  ORRERY_RETURN_IF_ERROR(connection.Query(
      "SELECT sequence, part, parts, crc32, bytes FROM log WHERE world = ? ORDER BY sequence, part",
      {world.id}, [&](const Row& row) {
        if (row.Number(0) != sequence || row.Number(1) != part) {
          return BadEntry(sequence, "is missing");
        }
        if (row.Number(3) != Crc32(row.Bytes(4))) return BadEntry(sequence, "fails its checksum");
        ORRERY_RETURN_IF_ERROR(visit(sequence, row.Bytes(4)));
        if (++part == row.Number(2)) {
          ++sequence;
          part = 0;
        }
        return absl::OkStatus();
      }));
  return sequence > extent.last ? absl::OkStatus() : BadEntry(sequence, "is missing");
}

}  // namespace orrery::server::sqlite
