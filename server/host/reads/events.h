#pragma once

#include <absl/status/status.h>

#include <memory>

#include "orrery/v1/world.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

// Call it on the world's strand. Sends the world's events to `writer` until either ends. A reader
// keeps only its place in the world's log, so a slow one costs nothing and is told what it missed.
absl::Status WatchEvents(WorldHost& host, const v1::WatchEventsRequest& request,
                         std::shared_ptr<StreamWriter<v1::EventBatch>> writer);

}  // namespace orrery::server
