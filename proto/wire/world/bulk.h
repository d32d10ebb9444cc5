// The packed commands, unpacked.

#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/command.pb.h"
#include "sim/world/commands/command.h"

namespace orrery::wire {

absl::StatusOr<Bulk<SetTransform>> FromProto(const v1::SetTransforms& message);
absl::StatusOr<Bulk<SetNode>> FromProto(const v1::SetNodes& message);

}  // namespace orrery::wire
