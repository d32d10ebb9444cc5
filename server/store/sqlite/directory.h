// A data directory: its lock, its one database, and that database's format.

#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "server/store/sqlite/connection.h"

namespace orrery::server::sqlite {

// Held by one process at a time. The kernel lets go of it however that ends.
class Directory {
 public:
  // Makes the directory and an empty database file, if there are none. It writes nothing to a
  // directory that is held, or whose database is of a newer format or not Orrery's.
  static absl::StatusOr<std::unique_ptr<Directory>> Claim(const std::filesystem::path& path);

  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory();

  const std::filesystem::path& database() const { return database_; }

 private:
  Directory(int descriptor, std::filesystem::path database)
      : descriptor_(descriptor), database_(std::move(database)) {}

  int descriptor_;
  std::filesystem::path database_;
};

std::filesystem::path DatabaseIn(const std::filesystem::path& directory);

// Gives an empty database its tables, and checks and upgrades the format of any other.
absl::Status Prepare(Connection& connection);

// Waits until a file, or a directory's list of names, is on the disk.
absl::Status Sync(const std::filesystem::path& path);

}  // namespace orrery::server::sqlite
