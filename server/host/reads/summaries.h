// GetWorld and ListWorlds, which read the hosts' summaries, and GetClock.

#pragma once

#include <cstddef>

#include "orrery/v1/world.pb.h"
#include "server/access/grant.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {

void DescribeWorld(const WorldSummary& summary, v1::World* out);

// Answers after the requests that are already waiting for the world. `grant` and `response` must
// live until `done` is called.
void GetWorld(Worlds& worlds, const Grant& grant, const v1::GetWorldRequest& request,
              v1::World* response, WorldHost::Done done);

// `response` must live until `done` is called.
void GetClock(Worlds& worlds, const v1::GetClockRequest& request, v1::Clock* response,
              WorldHost::Done done);

// Lists this server's worlds that `grant` covers. `page_size` is the request's, already validated.
void ListWorlds(const Worlds& worlds, const Grant& grant, size_t page_size,
                const v1::ListWorldsRequest& request, v1::ListWorldsResponse* response);

}  // namespace orrery::server
