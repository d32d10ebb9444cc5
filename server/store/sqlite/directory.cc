#include "server/store/sqlite/directory.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "server/store/checks.h"
#include "server/store/sqlite/environments_table.h"
#include "server/store/sqlite/history_table.h"
#include "server/store/sqlite/model_parts.h"
#include "server/store/sqlite/upgrade.h"
#include "sim/base/error.h"

namespace orrery::server::sqlite {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kApplicationId = 0x4F52'5259;  // "ORRY"

// Headers and files are apart, so that listing models reads none of their bytes.
constexpr const char* kTables = R"(
CREATE TABLE secrets (
  name TEXT PRIMARY KEY,
  secret BLOB NOT NULL
) STRICT;

CREATE TABLE models (
  name TEXT PRIMARY KEY,
  revision INTEGER NOT NULL,
  hash TEXT NOT NULL, -- Empty once it is deleted.
  summary BLOB NOT NULL
) STRICT;

CREATE TABLE worlds (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  first_sequence INTEGER NOT NULL, -- Of the checkpoint.
  last_sequence INTEGER NOT NULL
) STRICT;

CREATE TABLE log (
  world INTEGER NOT NULL REFERENCES worlds ON DELETE CASCADE,
  sequence INTEGER NOT NULL,
  part INTEGER NOT NULL, -- From 0.
  parts INTEGER NOT NULL,
  crc32 INTEGER NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (world, sequence, part)
) STRICT;
)";

absl::Status Cannot(std::string_view verb, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return FailedPrecondition("STORE_FAILED", "cannot %s %s: %s", verb, path.string(), cause);
}

absl::Status CheckFormat(uint64_t application, uint64_t format) {
  if (application != kApplicationId) {
    return FailedPrecondition("NOT_A_STORE",
                              "its orrery.db is not Orrery's database; choose another directory");
  }
  return CheckStoreFormat(format);
}

// By the header of SQLite's file format, because opening a database may write to it.
absl::Status CreateOrCheck(const fs::path& database) {
  const int file = open(database.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return Cannot("write", database);
  const absl::Cleanup closer = [&] { close(file); };
  std::array<uint8_t, 100> header{};
  const ssize_t size = read(file, header.data(), header.size());
  if (size <= 0) return size == 0 ? absl::OkStatus() : Cannot("read", database);
  const auto word = [&](size_t at) {
    return uint32_t{header[at]} << 24 | header[at + 1] << 16 | header[at + 2] << 8 | header[at + 3];
  };
  return CheckFormat(/*application=*/word(68), /*format=*/word(60));
}

// It holds secrets, so it is its owner's alone.
absl::Status MakeDirectory(const fs::path& path, mode_t mode = 0700) {
  if (access(path.c_str(), F_OK) == 0) return absl::OkStatus();
  const fs::path parent = path.has_parent_path() ? path.parent_path() : ".";
  if (parent == path) return Cannot("open", path);
  if (!path.has_filename()) return MakeDirectory(parent, mode);
  ORRERY_RETURN_IF_ERROR(MakeDirectory(parent, 0777));
  if (mkdir(path.c_str(), mode) != 0 && errno != EEXIST) return Cannot("create", path);
  return Sync(parent);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Directory>> Directory::Claim(const fs::path& path) {
  ORRERY_RETURN_IF_ERROR(MakeDirectory(path));
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return Cannot("open", path);
  std::unique_ptr<Directory> directory(new Directory(descriptor, DatabaseIn(path)));
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return Cannot("lock", path);
    return FailedPrecondition("STORE_IN_USE",
                              "another server is using it; stop that one, or choose another");
  }
  ORRERY_RETURN_IF_ERROR(CreateOrCheck(directory->database()));
  return directory;
}

Directory::~Directory() { close(descriptor_); }

fs::path DatabaseIn(const fs::path& directory) { return directory / "orrery.db"; }

absl::Status Prepare(Connection& connection) {
  ORRERY_ASSIGN_OR_RETURN(const uint64_t tables,
                          connection.Number("SELECT count(*) FROM sqlite_schema"));
  // The format is set outside write-ahead mode, so that it stands in the file's own header.
  if (tables == 0) {
    ORRERY_RETURN_IF_ERROR(connection.Transact("BEGIN", [&] {
      return connection.RunScript(absl::StrFormat(
          "PRAGMA application_id = %d; PRAGMA user_version = %d; %s %s %s %s", kApplicationId,
          kStoreFormat, kTables, kModelPartsTable, kHistoryTable, kEnvironmentsTable));
    }));
  }
  ORRERY_ASSIGN_OR_RETURN(const uint64_t application, connection.Number("PRAGMA application_id"));
  ORRERY_ASSIGN_OR_RETURN(const uint64_t format, connection.Number("PRAGMA user_version"));
  ORRERY_RETURN_IF_ERROR(CheckFormat(application, format));
  ORRERY_RETURN_IF_ERROR(connection.RunScript("PRAGMA journal_mode = WAL"));
  return Within("upgrading its format", Upgrade(connection, format));
}

absl::Status Sync(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return Cannot("open", path);
  const absl::Cleanup closer = [&] { close(descriptor); };
  return fsync(descriptor) == 0 ? absl::OkStatus() : Cannot("write", path);
}

}  // namespace orrery::server::sqlite
