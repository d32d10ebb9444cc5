// The tables `worlds` and `log`. Each function runs inside its caller's transaction.

#pragma once

#include "server/store/sqlite/connection.h"
#include "server/store/store.h"

namespace orrery::server::sqlite {

// ABORTED has changed nothing. After any other error the transaction must be rolled back.
absl::Status AppendEntry(Connection& connection, const LogEntry& entry);
absl::Status ReplaceEntries(Connection& connection, const LogEntry& checkpoint);

absl::Status ReadEntries(Connection& connection, const WorldKey& world, Store::PartVisitor visit);

}  // namespace orrery::server::sqlite
