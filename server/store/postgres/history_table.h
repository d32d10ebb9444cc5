// The table `history`. Each function runs inside its caller's transaction, which for a change has
// locked the world's row.

#pragma once

#include "server/store/postgres/paced_writer.h"
#include "server/store/store.h"

namespace orrery::server::postgres {

absl::Status ChangeHistory(PacedWriter& writer, const LogEntry& entry);
absl::Status DeleteHistory(PacedWriter& writer, const WorldKey& world);
absl::Status ReadChunks(Connection& sql, const WorldKey& world, Store::ChunkVisitor visit);

}  // namespace orrery::server::postgres
