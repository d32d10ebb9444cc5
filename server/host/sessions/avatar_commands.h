#pragma once

#include <absl/status/status.h>

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "server/host/sessions/session.h"
#include "sim/world/commands/command.h"

namespace orrery::server {

// The commands that a batch may hold if it names a session.
inline constexpr std::array<std::string_view, 9> kSessionCommands = {
    "setTransform", "setTransforms", "setMotions", "moveTo", "navigate",
    "steer",        "animate",       "setNodes",   "message"};

// Those names, for an error.
std::string SessionCommandsText();

// Checks that `commands` only move, animate and speak for the session's avatar and those of its
// descendants that its clearance admits. The error does not tell whether any other entity exists.
absl::Status CheckAvatarCommands(std::span<const Command> commands, const World& world,
                                 Session& session);

// Marks the messages among `commands` as the input of `avatar`, and returns how many there are.
size_t AddSender(std::span<Command> commands, const std::string& avatar);

}  // namespace orrery::server
