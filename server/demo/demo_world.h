#pragma once

#include <vector>

#include "sim/world/commands/command.h"

namespace orrery::server {

// Fills an empty world with the demo, which uses only built-in models. It is the same every time,
// and looks best from (30, 14, 42) towards (0, 5, 0).
std::vector<Command> DemoCommands();

// Villagers do not climb over the tulips.
inline constexpr NavigationSettings kDemoNavigation{.max_climb = 0.2};

}  // namespace orrery::server
