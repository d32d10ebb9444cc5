#pragma once

#include <span>
#include <string_view>

#include "server/store/file_parts.h"
#include "server/store/sqlite/connection.h"

namespace orrery::server::sqlite {

inline constexpr const char* kModelPartsTable = R"(
CREATE TABLE model_parts (
  model TEXT NOT NULL REFERENCES models,
  kind TEXT NOT NULL, -- 'compiled' or 'source'.
  part INTEGER NOT NULL, -- From 0.
  parts INTEGER NOT NULL,
  crc32 INTEGER NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (model, kind, part)
) STRICT;
)";

// Adds or replaces one of a model's files, inside the caller's transaction.
absl::Status PutFile(Connection& connection, std::string_view model, std::string_view kind,
                     std::span<const FilePart> parts);

}  // namespace orrery::server::sqlite
