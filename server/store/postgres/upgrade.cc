// The upgrade from format 1 has two phases. The long one copies each row of `model_files` to
// `model_parts`, and notes that in `upgraded_files`. The database still has format 1 meanwhile, so
// released servers go on working, and an upgrade that is interrupted resumes where it stopped. The
// short one is a single transaction, which drops the old table and shuts those servers out.

#include "server/store/postgres/upgrade.h"

#include <absl/strings/str_cat.h>

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "server/log/log.h"
#include "server/store/format1.h"
#include "server/store/postgres/model_parts.h"
#include "server/store/postgres/schema.h"
#include "sim/base/error.h"

namespace orrery::server::postgres {
namespace {

constexpr uint64_t kUpgradeLock = 0x4F52'5255;  // "ORRU"
constexpr std::chrono::milliseconds kUpgradePollPeriod(200);

// A released server may replace a file after it was copied, which changes its revision or checksum.
constexpr const char* kUpgradedFilesTable = R"(
CREATE TABLE IF NOT EXISTS orrery.upgraded_files (
  model text COLLATE "C",
  kind text,
  revision bigint NOT NULL,
  crc32 bigint NOT NULL,
  PRIMARY KEY (model, kind)
);
)";

struct FileName {
  std::string model;
  std::string kind;
};

absl::StatusOr<std::vector<FileName>> FilesToCopy(Connection& sql) {
  return sql.List(
      "SELECT model, kind FROM orrery.model_files JOIN orrery.models ON name = model "
      "LEFT JOIN orrery.upgraded_files AS done USING (model, kind, revision, crc32) "
      "WHERE done.model IS NULL ORDER BY model, kind",
      {}, [](const Row& row) { return FileName{row.Text(0), row.Text(1)}; });
}

absl::Status CopyFile(PacedWriter& writer, const FileName& name) {
  Connection& sql = writer.connection();
  uint64_t revision = 0;
  uint64_t crc32 = 0;
  absl::StatusOr<UpgradedFile> file;
  ORRERY_RETURN_IF_ERROR(sql.Query(
      "SELECT revision, crc32, bytes FROM orrery.model_files JOIN orrery.models ON name = model "
      "WHERE model = $1 AND kind = $2",
      {name.model, name.kind}, [&](const Row& row) {
        revision = row.Number(0);
        crc32 = row.Number(1);
        file = UpgradedFile::From(name.kind, crc32, row.Bytes(2));
        return file.status();
      }));
  if (!file.ok()) return absl::OkStatus();  // The model was deleted after it was listed.

  // The commit need not wait for the disk, because a copy that is lost is made again.
  ORRERY_RETURN_IF_ERROR(sql.RunScript("BEGIN; SET LOCAL synchronous_commit = off"));
  ORRERY_RETURN_IF_ERROR(PutFile(writer, name.model, name.kind, file->Parts()));
  ORRERY_RETURN_IF_ERROR(
      sql.Run("INSERT INTO orrery.upgraded_files VALUES ($1, $2, $3, $4) "
              "ON CONFLICT (model, kind) DO UPDATE SET revision = $3, crc32 = $4",
              {name.model, name.kind, revision, crc32}));
  return sql.Run("COMMIT");
}

// Returns false, and changes nothing, if a file has changed since it was copied.
absl::StatusOr<bool> TryToSwitchFormat(PacedWriter& writer) {
  Connection& sql = writer.connection();
  ORRERY_RETURN_IF_ERROR(sql.RunScript(
      "BEGIN; SET LOCAL lock_timeout = '20s'; LOCK orrery.models, orrery.model_files"));
  ORRERY_ASSIGN_OR_RETURN(const std::vector<FileName> left, FilesToCopy(sql));
  if (!left.empty()) {
    ORRERY_RETURN_IF_ERROR(sql.Run("ROLLBACK"));
    return false;
  }
  // These are the copies of models that were deleted meanwhile.
  ORRERY_RETURN_IF_ERROR(writer.Delete(
      "orrery.model_parts", "model IN (SELECT name FROM orrery.models WHERE hash = '')", {}));
  ORRERY_RETURN_IF_ERROR(
      sql.RunScript(absl::StrCat("DROP TABLE orrery.model_files, orrery.upgraded_files;"
                                 "UPDATE orrery.store SET format = 2;",
                                 kPodFormatColumn, "COMMIT")));
  return true;
}

absl::Status UpgradeFormat1(Database& database, Connection& sql) {
  LogInfo("upgrading the store to format 2");
  ORRERY_RETURN_IF_ERROR(sql.RunScript(
      absl::StrCat(kModelPartsTable, kHistoryTable, kEnvironmentsTable, kUpgradedFilesTable)));
  PacedWriter writer(database, sql);
  for (bool switched = false; !switched;) {
    ORRERY_ASSIGN_OR_RETURN(const std::vector<FileName> files, FilesToCopy(sql));
    for (const FileName& file : files) ORRERY_RETURN_IF_ERROR(CopyFile(writer, file));
    ORRERY_ASSIGN_OR_RETURN(switched, TryToSwitchFormat(writer));
  }
  LogInfo("the store has format 2");
  return absl::OkStatus();
}

// Repeats `query` until it gives true.
absl::Status PollUntil(Connection& sql, const char* query, Values values, const char* waiting_for) {
  for (bool told = false;; told = true) {
    ORRERY_ASSIGN_OR_RETURN(const uint64_t met, sql.Number(query, values));
    if (met != 0) return absl::OkStatus();
    if (!told) LogInfo("waiting for %s", waiting_for);
    std::this_thread::sleep_for(kUpgradePollPeriod);
  }
}

}  // namespace

absl::Status Upgrade(Database& database, Connection& sql) {
  constexpr const char* kFormat = "SELECT format FROM orrery.store";
  ORRERY_ASSIGN_OR_RETURN(uint64_t format, sql.Number(kFormat));
  if (format == 1) {
    // The lock ends with the connection, so a failure or a crash releases it.
    ORRERY_RETURN_IF_ERROR(PollUntil(sql, "SELECT pg_try_advisory_lock($1)", {kUpgradeLock},
                                     "another server to upgrade the store"));
    ORRERY_ASSIGN_OR_RETURN(format, sql.Number(kFormat));
    if (format == 1) ORRERY_RETURN_IF_ERROR(UpgradeFormat1(database, sql));
    ORRERY_RETURN_IF_ERROR(sql.Run("SELECT pg_advisory_unlock($1)", {kUpgradeLock}));
  }
  // Until its leases expire, such a server could claim a world of format 2, and lose part of it.
  return PollUntil(
      sql, "SELECT NOT EXISTS (SELECT FROM orrery.pods WHERE format < $1 AND expiry >= now())",
      {uint64_t{kStoreFormat}}, "the leases of earlier servers to expire");
}

}  // namespace orrery::server::postgres
