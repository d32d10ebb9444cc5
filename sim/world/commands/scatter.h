#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include "sim/world/commands/command.h"
#include "sim/world/entities/limits.h"

namespace orrery {

// Checks a scatter's own fields, and calls `spawn` for each copy until one fails. `rig` is that of
// the copies' model, or null.
absl::Status Expand(const Scatter& scatter, const Rig* rig, const WorldLimits& limits,
                    absl::FunctionRef<absl::Status(const Spawn&)> spawn);

}  // namespace orrery
