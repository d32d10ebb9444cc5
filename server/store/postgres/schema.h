#pragma once

#include "server/store/postgres/connection.h"

namespace orrery::server::postgres {

// What format 2 adds to format 1. A new database and an upgraded one both get it from here.
inline constexpr const char* kModelPartsTable = R"(
CREATE TABLE IF NOT EXISTS orrery.model_parts (
  model text COLLATE "C" NOT NULL REFERENCES orrery.models,
  kind text NOT NULL, -- 'compiled' or 'source'.
  part bigint NOT NULL, -- From 0.
  parts bigint NOT NULL,
  crc32 bigint NOT NULL,
  bytes bytea NOT NULL,
  PRIMARY KEY (model, kind, part)
);
ALTER TABLE orrery.model_parts ALTER bytes SET STORAGE EXTERNAL;
)";

inline constexpr const char* kHistoryTable = R"(
CREATE TABLE IF NOT EXISTS orrery.history (
  world bigint NOT NULL REFERENCES orrery.worlds ON DELETE CASCADE,
  chunk bigint NOT NULL,
  part bigint NOT NULL, -- From 0.
  parts bigint NOT NULL,
  crc32 bigint NOT NULL,
  bytes bytea NOT NULL,
  PRIMARY KEY (world, chunk, part)
);
ALTER TABLE orrery.history ALTER bytes SET STORAGE EXTERNAL;
)";

inline constexpr const char* kEnvironmentsTable = R"(
CREATE TABLE IF NOT EXISTS orrery.environments (
  name text COLLATE "C" PRIMARY KEY,
  hash text NOT NULL,
  width bigint NOT NULL,
  height bigint NOT NULL,
  crc32 bigint NOT NULL,
  bytes bytea NOT NULL
);
ALTER TABLE orrery.environments ALTER bytes SET STORAGE EXTERNAL;
)";

// A server checks the format only when it starts. One of format 1 that is still running leaves this
// column out, so it cannot renew its leases, and its log quotes the constraint's name.
inline constexpr const char* kPodFormatColumn = R"(
ALTER TABLE orrery.pods ADD format bigint NOT NULL DEFAULT 1,
  ADD CONSTRAINT this_server_is_too_old_for_the_database CHECK (format >= 2) NOT VALID;
)";

// Makes the schema `orrery` and its tables, or else checks that their format is not a later one.
// Any number of pods may do so at once.
absl::Status PrepareSchema(Connection& sql);

}  // namespace orrery::server::postgres
