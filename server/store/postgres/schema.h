#pragma once

#include "server/store/postgres/connection.h"

namespace orrery::server::postgres {

// Makes the schema `orrery` and its tables, or else checks their format. Any number of pods may do
// so at once.
absl::Status PrepareSchema(Connection& sql);

}  // namespace orrery::server::postgres
