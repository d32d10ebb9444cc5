#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/world.pb.h"
#include "server/host/reads/prepared_read.h"
#include "sim/world/observer.h"

namespace orrery::server {

// GetPose. Call it on the world's strand.
absl::StatusOr<PreparedRead> PreparePose(const Observer& observer,
                                         const v1::GetPoseRequest& request, v1::Pose* response);

}  // namespace orrery::server
