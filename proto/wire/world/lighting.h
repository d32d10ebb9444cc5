#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/lighting.pb.h"
#include "sim/world/entities/lighting.h"

namespace orrery::wire {

// Checked.
absl::StatusOr<Lighting> FromProto(const v1::Lighting& lighting);
void ToProto(const Lighting& lighting, v1::Lighting* out);

}  // namespace orrery::wire
