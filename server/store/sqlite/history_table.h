// The table `history`. Each function runs inside its caller's transaction.

#pragma once

#include "server/store/sqlite/connection.h"
#include "server/store/store.h"

namespace orrery::server::sqlite {

inline constexpr const char* kHistoryTable = R"(
CREATE TABLE history (
  world INTEGER NOT NULL REFERENCES worlds ON DELETE CASCADE,
  chunk INTEGER NOT NULL,
  part INTEGER NOT NULL, -- From 0.
  parts INTEGER NOT NULL,
  crc32 INTEGER NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (world, chunk, part)
) STRICT;
)";

absl::Status ChangeHistory(Connection& connection, const LogEntry& entry);
absl::Status ReadChunks(Connection& connection, const WorldKey& world, Store::ChunkVisitor visit);

}  // namespace orrery::server::sqlite
