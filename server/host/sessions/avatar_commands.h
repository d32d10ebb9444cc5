#pragma once

#include <absl/status/status.h>

#include <optional>
#include <span>

#include "sim/interest/clearance.h"
#include "sim/world/commands/command.h"

namespace orrery::server {

// Checks that `commands` only move and animate `avatar` and those of its descendants that
// `clearance` admits. The error does not tell whether any other entity exists.
absl::Status CheckAvatarCommands(std::span<const Command> commands, const EntityTable& entities,
                                 EntityId avatar, const std::optional<Clearance>& clearance);

}  // namespace orrery::server
