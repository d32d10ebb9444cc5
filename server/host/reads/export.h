#pragma once

#include <memory>

#include "orrery/v1/world.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/worlds/heavy_read_queue.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

// Sends the world, as it stands now or stood at the request's `at`, as a scene file: a piece
// whenever `writer` can take one. Call it on the world's strand. The entities are copied in slices
// from a snapshot, and turned into text by `queue`. `quota_slot` is held until the export ends.
void ExportWorld(WorldHost& host, const v1::ExportWorldRequest& request, HeavyReadQueue& queue,
                 std::shared_ptr<StreamWriter<v1::ExportWorldResponse>> writer,
                 std::shared_ptr<void> quota_slot);

}  // namespace orrery::server
