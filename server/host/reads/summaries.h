// GetWorld and ListWorlds, which read the hosts' summaries and need no strand.

#pragma once

#include <cstddef>

#include "orrery/v1/world.pb.h"
#include "server/access/grant.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {

void DescribeWorld(const WorldSummary& summary, v1::World* out);
// Leaves the entity counts out for a player, because they include what it may not see.
void DescribeWorldFor(const Grant& grant, WorldSummary summary, v1::World* out);

// Lists this server's worlds that `grant` covers. `page_size` is the request's, already validated.
void ListWorlds(const Worlds& worlds, const Grant& grant, size_t page_size,
                const v1::ListWorldsRequest& request, v1::ListWorldsResponse* response);

}  // namespace orrery::server
