// Raycast and Overlap. Call these on the world's strand.

#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/world.pb.h"
#include "server/host/reads/prepared_read.h"
#include "sim/world/observer.h"

namespace orrery::server {

absl::StatusOr<Ray> RayOf(const v1::RaycastRequest& request);

absl::StatusOr<PreparedRead> PrepareRaycast(const Observer& observer,
                                            const v1::RaycastRequest& request,
                                            v1::RaycastResponse* response);
absl::StatusOr<PreparedRead> PrepareOverlap(const Observer& observer,
                                            const v1::OverlapRequest& request,
                                            v1::OverlapResponse* response);

}  // namespace orrery::server
