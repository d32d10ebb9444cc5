#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/rig.pb.h"
#include "sim/model/rig.h"

namespace orrery::wire {

// Checked, baked and ready to pose.
absl::StatusOr<Rig> FromProto(const v1::Rig& message);
void ToProto(const Rig& rig, v1::Rig* message);

}  // namespace orrery::wire
