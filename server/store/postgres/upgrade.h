#pragma once

#include "server/store/postgres/database.h"

namespace orrery::server::postgres {

// Brings the tables to kStoreFormat, and returns once no server of an earlier format holds a lease.
// Any number of pods may call it at once: one does the work, and the others wait. `sql` is a
// connection of `database`.
absl::Status Upgrade(Database& database, Connection& sql);

}  // namespace orrery::server::postgres
