#pragma once

#include <memory>

#include "server/store/postgres/database.h"
#include "server/store/store.h"

namespace orrery::server {

// Any number of pods may have one on the same database. A LeaseTable says which may write what.
std::unique_ptr<Store> NewPostgresStore(std::shared_ptr<postgres::Database> database);

}  // namespace orrery::server
