#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <memory>

#include "server/store/store.h"

namespace orrery::server {

// Covers the tables and stored.proto. It rises when an earlier Orrery would misread or lose what a
// later one writes, and every later Orrery opens every earlier format.
inline constexpr uint32_t kStoreFormat = 1;

// The store in `directory`, which is made if there is none, and is held until the store is gone.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& directory);

// Copies the store in `from`, as it stands at one moment, to the new data directory `to`. A server
// may be using it.
absl::Status BackUpSqliteStore(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace orrery::server
