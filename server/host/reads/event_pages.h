#pragma once

#include "orrery/v1/world.pb.h"
#include "server/host/common/requester.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

// Answers ListEvents, in many small tasks. Call it on the world's strand. The request and the
// response must live until `done` is called.
void ListEvents(WorldHost& host, const v1::ListEventsRequest& request,
                v1::ListEventsResponse* response, Requester requester, WorldHost::Done done);

}  // namespace orrery::server
