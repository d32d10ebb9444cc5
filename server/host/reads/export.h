#pragma once

#include <memory>

#include "orrery/v1/world.pb.h"
#include "server/host/common/outlet.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

// Copies the world as it stands, and sends that as a scene file, a piece whenever `outlet` can take
// one. `slot` is held for as long as the copy.
void ExportWorld(const WorldHost& host,
                 const std::shared_ptr<Outlet<v1::ExportWorldResponse>>& outlet,
                 std::shared_ptr<void> slot);

}  // namespace orrery::server
