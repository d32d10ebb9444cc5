#pragma once

#include <absl/status/status.h>

#include "sim/world/world.h"
#include "tests/replication/loopback.h"

namespace orrery {

// Holds a client that has caught up against every entity in the world, and names the first thing
// that it lacks, should not have, or knows less precisely than its encoding promises. In a
// `running` world, what lies in the view's rings may be out of date.
absl::Status CheckAgainstBruteForce(const World& world, Loopback& client, bool running);

}  // namespace orrery
