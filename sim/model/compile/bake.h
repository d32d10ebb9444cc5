#pragma once

#include <absl/status/status.h>

#include "sim/model/rig.h"

namespace orrery {

inline constexpr size_t kMaxBakedBytes = size_t{1} << 30;

// Fills in `baked`, of a checked rig and of each of its clips.
absl::Status Bake(Rig& rig);

}  // namespace orrery
