#include <absl/cleanup/cleanup.h>

#include <system_error>

#include "server/store/sqlite/directory.h"
#include "server/store/sqlite/sqlite_store.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::Status BackUpSqliteStore(const std::filesystem::path& from, const std::filesystem::path& to) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::exists(sqlite::DatabaseIn(from), error)) {
    return NotFound("NOT_A_STORE", "%s holds no orrery.db to back up", from.string());
  }
  if (fs::exists(to, error) && !fs::is_empty(to, error)) {
    return AlreadyExists("BACKUP_EXISTS", "%s is not empty; give a new directory", to.string());
  }
  ORRERY_ASSIGN_OR_RETURN(const auto source, sqlite::Connection::Open(sqlite::DatabaseIn(from)));
  ORRERY_ASSIGN_OR_RETURN(const auto target, sqlite::Directory::Claim(to));

  // Under another name until it is whole, so that half a backup is never taken for one.
  const fs::path partial = "." / to / "partial";
  const absl::Cleanup remove = [&] { fs::remove(partial, error); };
  fs::rename(target->database(), partial, error);
  if (!error) {
    const absl::Status copied = source->Run("VACUUM INTO ?", {partial.native()});
    if (ReasonOf(copied) == "STORE_FULL") {
      return Unavailable("STORE_FULL", "the disk of %s is full; make room", to.string());
    }
    ORRERY_RETURN_IF_ERROR(copied);
    ORRERY_RETURN_IF_ERROR(sqlite::Sync(partial));
    fs::rename(partial, target->database(), error);
  }
  if (!error) return sqlite::Sync(to);
  return Unavailable("STORE_FAILED", "cannot write in %s: %s", to.string(), error.message());
}

}  // namespace orrery::server
