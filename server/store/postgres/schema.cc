#include "server/store/postgres/schema.h"

#include "server/store/checks.h"
#include "sim/base/error.h"

namespace orrery::server::postgres {
namespace {

constexpr uint64_t kSchemaLock = 0x4F52'5259;  // "ORRY"

// Large values are stored as they are, because compressing them would hold up every commit.
constexpr const char* kTables = R"(
CREATE TABLE orrery.store ( -- One row.
  format bigint NOT NULL,
  model_changes bigint NOT NULL
);

CREATE TABLE orrery.secrets (
  name text PRIMARY KEY,
  secret bytea NOT NULL
);

CREATE TABLE orrery.models (
  name text COLLATE "C" PRIMARY KEY,
  revision bigint NOT NULL,
  hash text NOT NULL, -- Empty once it is deleted.
  summary bytea NOT NULL,
  change bigint NOT NULL DEFAULT 0 -- What its latest brought model_changes to.
);
CREATE INDEX ON orrery.models (change);

CREATE TABLE orrery.pods (
  id bigint PRIMARY KEY,
  address text NOT NULL,
  open boolean NOT NULL, -- To more worlds.
  expiry timestamptz NOT NULL -- Of all its leases.
);

CREATE TABLE orrery.worlds (
  id bigint PRIMARY KEY,
  name text COLLATE "C" NOT NULL UNIQUE,
  first_sequence bigint NOT NULL, -- Of the checkpoint.
  last_sequence bigint NOT NULL,
  owner bigint REFERENCES orrery.pods ON DELETE SET NULL,
  epoch bigint NOT NULL DEFAULT 0, -- Each claim raises it, and each write must name it.
  serving boolean NOT NULL DEFAULT false, -- The owner has loaded it.
  load float8 NOT NULL DEFAULT 0
);

CREATE TABLE orrery.log (
  world bigint NOT NULL REFERENCES orrery.worlds ON DELETE CASCADE,
  sequence bigint NOT NULL,
  part bigint NOT NULL, -- From 0.
  parts bigint NOT NULL,
  crc32 bigint NOT NULL,
  bytes bytea NOT NULL,
  PRIMARY KEY (world, sequence, part)
);
ALTER TABLE orrery.log ALTER bytes SET STORAGE EXTERNAL;
)";

absl::Status CreateIfAbsent(Connection& sql) {
  ORRERY_ASSIGN_OR_RETURN(const uint64_t tables,
                          sql.Number("SELECT count(*) FROM pg_tables WHERE schemaname = 'orrery'"));
  if (tables != 0) return absl::OkStatus();
  // An administrator may have made the schema, for a user who is not allowed to.
  ORRERY_ASSIGN_OR_RETURN(const uint64_t schemas,
                          sql.Number("SELECT count(*) FROM pg_namespace WHERE nspname = 'orrery'"));
  return sql.RunScript(absl::StrFormat("%s %s %s %s %s %s INSERT INTO orrery.store VALUES (%d, 0)",
                                       schemas == 0 ? "CREATE SCHEMA orrery;" : "", kTables,
                                       kModelPartsTable, kHistoryTable, kEnvironmentsTable,
                                       kPodFormatColumn, kStoreFormat));
}

}  // namespace

absl::Status PrepareSchema(Connection& sql) {
  ORRERY_RETURN_IF_ERROR(sql.Run("BEGIN"));
  ORRERY_RETURN_IF_ERROR(sql.Run("SELECT pg_advisory_xact_lock($1)", {kSchemaLock}));
  ORRERY_RETURN_IF_ERROR(CreateIfAbsent(sql));
  ORRERY_RETURN_IF_ERROR(sql.Run("COMMIT"));

  ORRERY_ASSIGN_OR_RETURN(const uint64_t ours,
                          sql.Number("SELECT to_regclass('orrery.store') IS NOT NULL"));
  if (ours == 0) {
    return FailedPrecondition("NOT_A_STORE",
                              "its schema \"orrery\" is not Orrery's; choose another database");
  }
  ORRERY_ASSIGN_OR_RETURN(const uint64_t format, sql.Number("SELECT format FROM orrery.store"));
  return CheckStoreFormat(format);
}

}  // namespace orrery::server::postgres
