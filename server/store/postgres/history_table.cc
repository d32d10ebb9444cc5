#include "server/store/postgres/history_table.h"

#include "server/store/file_parts.h"
#include "sim/base/error.h"

namespace orrery::server::postgres {

absl::Status ChangeHistory(PacedWriter& writer, const LogEntry& entry) {
  if (entry.history_start != 0) {
    ORRERY_RETURN_IF_ERROR(writer.Delete("orrery.history", "world = $1 AND chunk < $2",
                                         {entry.world.id, entry.history_start}));
  }
  for (const HistoryRecord& chunk : entry.history) {
    for (const FilePart& part : SplitFile(chunk.bytes)) {
      ORRERY_RETURN_IF_ERROR(writer.Write(
          part.bytes.size(), "INSERT INTO orrery.history VALUES ($1, $2, $3, $4, $5, $6)",
          {entry.world.id, chunk.number, part.part, part.parts, part.crc32, Bytea{part.bytes}}));
    }
  }
  return absl::OkStatus();
}

absl::Status DeleteHistory(PacedWriter& writer, const WorldKey& world) {
  return writer.Delete("orrery.history", "world = $1", {world.id});
}

absl::Status ReadChunks(Connection& sql, const WorldKey& world, Store::ChunkVisitor visit) {
  ChunkReader reader(visit);
  ORRERY_RETURN_IF_ERROR(
      sql.Query("SELECT chunk, part, parts, crc32, bytes FROM orrery.history WHERE world = $1 "
                "ORDER BY chunk, part",
                {world.id}, [&](const Row& row) {
                  return reader.Take(row.Number(0),
                                     {row.Number(1), row.Number(2), row.Number(3), row.Bytes(4)});
                }));
  return reader.Finish();
}

}  // namespace orrery::server::postgres
