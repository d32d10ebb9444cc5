#pragma once

#include <absl/status/status.h>

#include <span>

#include "orrery/v1/world.pb.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

// Gives a request's `sample_time` or `sample_utc`, if it has one, to those of its commands that set
// transforms or nodes. Call it on the world's strand.
absl::Status StampSamples(const WorldHost& host, const v1::ApplyRequest& request,
                          std::span<Command> commands);

}  // namespace orrery::server
