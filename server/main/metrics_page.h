#pragma once

#include <span>
#include <string>

#include "server/host/worlds/world_host.h"

namespace orrery::server {

// The text of /metrics: the process's series, and those of each of these worlds.
std::string MetricsPage(std::span<const WorldSummary> worlds);

}  // namespace orrery::server
