#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "server/store/store.h"

namespace orrery::server {

// The store in `directory`, which is made if there is none, and is held until the store is gone.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& directory);

// Copies the store in `from`, as it stands at one moment, to the new data directory `to`. A server
// may be using it.
absl::Status BackUpSqliteStore(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace orrery::server
