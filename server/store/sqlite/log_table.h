// The tables `worlds` and `log`. Each function runs inside its caller's transaction.

#pragma once

#include "server/store/sqlite/connection.h"
#include "server/store/store.h"

namespace orrery::server::sqlite {

// SQLite notices damage to its own structures, but not to the bytes that they hold.
uint64_t Crc32(std::string_view bytes);

// ABORTED has changed nothing. After any other error the transaction must be rolled back.
absl::Status AppendEntry(Connection& connection, const LogEntry& entry);
absl::Status ReplaceEntries(Connection& connection, const LogEntry& checkpoint);

absl::Status ReadEntries(Connection& connection, const WorldKey& world, Store::PartVisitor visit);

}  // namespace orrery::server::sqlite
