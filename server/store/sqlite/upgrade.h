#pragma once

#include <cstdint>

#include "server/store/sqlite/connection.h"

namespace orrery::server::sqlite {

// Brings a database of `format` to kStoreFormat, or finishes an upgrade that was interrupted. It
// writes nothing to one that is up to date.
absl::Status Upgrade(Connection& connection, uint64_t format);

}  // namespace orrery::server::sqlite
