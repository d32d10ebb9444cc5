#pragma once

#include <absl/status/status.h>

#include "sim/world/commands/command.h"
#include "sim/world/entities/limits.h"

namespace orrery {

// After an error `traits` is valid, but may have changed.
absl::Status Patch(Traits& traits, const TraitsPatch& patch, const WorldLimits& limits);

}  // namespace orrery
