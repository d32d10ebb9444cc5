// What a player may make of its avatar, and of each entity that the avatar holds. Without these
// limits, a huge one would be in every view, and a fast clip would flood its neighbours with
// events.

#pragma once

#include <absl/status/status.h>

#include <span>

#include "server/host/sessions/sessions.h"
#include "sim/world/commands/command.h"
#include "sim/world/world.h"

namespace orrery::server {

// Checks an avatar before it is spawned with `model`, which is null if it has none.
absl::Status CheckNewAvatar(const Spawn& spawn, const ModelRef& model, double now,
                            const SessionOptions& options);

// Checks what `commands` would make of the entities that they animate. They have passed
// CheckAvatarCommands. An entity that an admin has put past a limit may be edited, but not further.
absl::Status CheckAvatarLimits(std::span<const Command> commands, const World& world,
                               const SessionOptions& options);

}  // namespace orrery::server
