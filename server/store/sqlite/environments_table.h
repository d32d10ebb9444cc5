#pragma once

namespace orrery::server::sqlite {

inline constexpr const char* kEnvironmentsTable = R"(
CREATE TABLE environments (
  name TEXT PRIMARY KEY,
  hash TEXT NOT NULL,
  width INTEGER NOT NULL,
  height INTEGER NOT NULL,
  crc32 INTEGER NOT NULL,
  bytes BLOB NOT NULL -- It is last, so that a header is read without it.
) STRICT;
)";

}  // namespace orrery::server::sqlite
