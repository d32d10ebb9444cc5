// The tables `worlds` and `log`. Each function runs inside its caller's transaction. A write starts
// by updating the world's row under its key's epoch, so no claim can come between that and the
// commit.

#pragma once

#include "server/store/postgres/paced_writer.h"
#include "server/store/store.h"

namespace orrery::server::postgres {

// ABORTED has changed nothing.
absl::Status AppendEntry(PacedWriter& writer, const LogEntry& entry);
absl::Status ReplaceEntries(PacedWriter& writer, const LogEntry& checkpoint);
absl::Status DeleteEntries(PacedWriter& writer, const WorldKey& world);

absl::Status ReadEntries(Connection& sql, const WorldKey& world, Store::PartVisitor visit);

}  // namespace orrery::server::postgres
