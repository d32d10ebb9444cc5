// The format number rises first, which shuts out servers of format 1. Files then move from
// `model_files` to `model_parts` a few at a time, and the upgrade is unfinished while the old table
// exists. So it needs little room beyond the database itself, and a crash loses little work.

#include "server/store/sqlite/upgrade.h"

#include <absl/strings/str_cat.h>

#include <string>

#include "server/log/log.h"
#include "server/store/format1.h"
#include "server/store/sqlite/environments_table.h"
#include "server/store/sqlite/history_table.h"
#include "server/store/sqlite/model_parts.h"
#include "sim/base/error.h"

namespace orrery::server::sqlite {
namespace {

// Small files share a commit, because each commit waits for the disk.
constexpr size_t kUpgradeBytesPerCommit = 16 << 20;

// Sets `done` if no file is left.
absl::Status MoveSomeFiles(Connection& connection, bool& done) {
  for (size_t moved = 0; moved < kUpgradeBytesPerCommit;) {
    std::string model;
    std::string kind;
    absl::StatusOr<UpgradedFile> file;
    done = true;
    ORRERY_RETURN_IF_ERROR(connection.Query(
        "SELECT model, kind, crc32, bytes FROM model_files LIMIT 1", {}, [&](const Row& row) {
          done = false;
          model = row.Bytes(0);
          kind = row.Bytes(1);
          moved += row.Bytes(3).size();
          file = UpgradedFile::From(kind, row.Number(2), row.Bytes(3));
          return file.status();
        }));
    if (done) return connection.RunScript("DROP TABLE model_files");
    ORRERY_RETURN_IF_ERROR(
        connection.Run("DELETE FROM model_files WHERE model = ? AND kind = ?", {model, kind}));
    ORRERY_RETURN_IF_ERROR(PutFile(connection, model, kind, file->Parts()));
  }
  return absl::OkStatus();
}

// Gives back the room that raw pixels took, if that is most of the file.
absl::Status ShrinkIfMostlyFree(Connection& connection) {
  ORRERY_ASSIGN_OR_RETURN(const uint64_t free_pages, connection.Number("PRAGMA freelist_count"));
  ORRERY_ASSIGN_OR_RETURN(const uint64_t pages, connection.Number("PRAGMA page_count"));
  if (2 * free_pages < pages) return absl::OkStatus();
  absl::Status status = connection.RunScript("PRAGMA temp_store = FILE; VACUUM");
  status.Update(
      connection.RunScript("PRAGMA temp_store = MEMORY; PRAGMA wal_checkpoint(TRUNCATE)"));
  return status;
}

}  // namespace

absl::Status Upgrade(Connection& connection, uint64_t format) {
  if (format == 1) {
    ORRERY_RETURN_IF_ERROR(connection.Transact("BEGIN IMMEDIATE", [&] {
      return connection.RunScript(absl::StrCat(kModelPartsTable, kHistoryTable, kEnvironmentsTable,
                                               "PRAGMA user_version = 2"));
    }));
    // A server reads the format from the main file's header before it opens the database.
    ORRERY_RETURN_IF_ERROR(connection.RunScript("PRAGMA wal_checkpoint(TRUNCATE)"));
  }
  ORRERY_ASSIGN_OR_RETURN(
      const uint64_t unfinished,
      connection.Number("SELECT count(*) FROM sqlite_schema WHERE name = 'model_files'"));
  if (unfinished == 0) return absl::OkStatus();

  LogInfo("upgrading the store to format 2");
  for (bool done = false; !done;) {
    ORRERY_RETURN_IF_ERROR(
        connection.Transact("BEGIN IMMEDIATE", [&] { return MoveSomeFiles(connection, done); }));
  }
  if (const absl::Status status = ShrinkIfMostlyFree(connection); !status.ok()) {
    LogWarning("the upgraded store keeps its size: %s", status.message());
  }
  LogInfo("the store has format 2");
  return absl::OkStatus();
}

}  // namespace orrery::server::sqlite
