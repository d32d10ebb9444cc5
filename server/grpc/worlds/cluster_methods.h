// The two methods of WorldService that, in a cluster, cannot simply be forwarded to one owner.

#pragma once

#include "orrery/v1/world.pb.h"
#include "server/grpc/common/call_context.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {

// Stores `world` unless there is one of its name, and has its owner answer.
grpc::ServerUnaryReactor* CreateInCluster(CallContext& context, NewWorld world,
                                          const v1::CreateWorldRequest& request,
                                          v1::World& response);

// Asks every pod, and merges their answers. `page_size` is the request's, already validated.
grpc::ServerUnaryReactor* ListInCluster(CallContext& context, size_t page_size,
                                        const v1::ListWorldsRequest& request,
                                        v1::ListWorldsResponse& response);

}  // namespace orrery::server
