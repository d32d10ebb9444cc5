#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "sim/world/commands/command.h"
#include "sim/world/entities/limits.h"

namespace orrery {

// `patch` with its nodes and its variant checked against the entity's model, and given by their
// names in place of their indices.
absl::StatusOr<TraitsPatch> WithModelNames(TraitsPatch patch, const Entity& entity);

// After an error `traits` is valid, but may have changed.
absl::Status Patch(Traits& traits, const TraitsPatch& patch, const WorldLimits& limits);

}  // namespace orrery
