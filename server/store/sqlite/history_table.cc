#include "server/store/sqlite/history_table.h"

#include "server/store/file_parts.h"
#include "sim/base/error.h"

namespace orrery::server::sqlite {

absl::Status ChangeHistory(Connection& connection, const LogEntry& entry) {
  if (entry.history_start != 0) {
    ORRERY_RETURN_IF_ERROR(connection.Run("DELETE FROM history WHERE world = ? AND chunk < ?",
                                          {entry.world.id, entry.history_start}));
  }
  for (const HistoryRecord& chunk : entry.history) {
    for (const FilePart& part : SplitFile(chunk.bytes)) {
      ORRERY_RETURN_IF_ERROR(connection.Run(
          "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)",
          {entry.world.id, chunk.number, part.part, part.parts, part.crc32, Blob{part.bytes}}));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadChunks(Connection& connection, const WorldKey& world, Store::ChunkVisitor visit) {
  ChunkReader reader(visit);
  ORRERY_RETURN_IF_ERROR(connection.Query(
      "SELECT chunk, part, parts, crc32, bytes FROM history WHERE world = ? ORDER BY chunk, part",
      {world.id}, [&](const Row& row) {
        return reader.Take(row.Number(0),
                           {row.Number(1), row.Number(2), row.Number(3), row.Bytes(4)});
      }));
  return reader.Finish();
}

}  // namespace orrery::server::sqlite
