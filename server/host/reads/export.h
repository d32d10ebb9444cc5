#pragma once

#include <memory>

#include "orrery/v1/world.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

// Copies the world as it stands, and sends that as a scene file, a piece whenever `writer` can take
// one. `slot` is held for as long as the copy.
void ExportWorld(const WorldHost& host,
                 const std::shared_ptr<StreamWriter<v1::ExportWorldResponse>>& writer,
                 std::shared_ptr<void> slot);

}  // namespace orrery::server
