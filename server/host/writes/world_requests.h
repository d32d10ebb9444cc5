// The requests that create a world or move its clock. Each calls `done` once, on any thread, when
// the change is durable or has failed. `request` and `response` must live until then.

#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/world.pb.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {

// Reads a request, and takes what it leaves out from the server's `options`.
absl::StatusOr<NewWorld> NewWorldOf(const v1::CreateWorldRequest& request,
                                    const HostingOptions& options);

void CreateWorld(Worlds& worlds, const NewWorld& world, v1::World* response, WorldHost::Done done);
void SetClock(Worlds& worlds, const v1::SetClockRequest& request, v1::World* response,
              WorldHost::Done done);
void Step(Worlds& worlds, const v1::StepRequest& request, v1::World* response, Requester requester,
          WorldHost::Done done);

}  // namespace orrery::server
