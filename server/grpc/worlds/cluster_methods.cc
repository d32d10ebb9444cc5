#include "server/grpc/worlds/cluster_methods.h"

#include "proto/rpc/methods.h"
#include "server/cluster/cluster.h"
#include "server/cluster/cluster_worlds.h"
#include "server/cluster/pod_requests.h"
#include "server/grpc/cluster/forward.h"

namespace orrery::server {
namespace {

// A pod that is slower does not hold up the list.
constexpr double kListSeconds = 2;

}  // namespace

grpc::ServerUnaryReactor* CreateInCluster(CallContext& context, NewWorld world,
                                          const v1::CreateWorldRequest& request,
                                          v1::World& response) {
  auto* const call = new ForwardedCall(context, "CreateWorld", response);
  Cluster& cluster = *context.cluster;
  cluster.worlds().threads().RunBlocking(
      [&cluster, call, world = std::move(world), request = request]() mutable {
        const absl::StatusOr<bool> made = CreateIfAbsent(cluster, world);
        if (!made.ok()) return call->End(made.status());
        if (*made) request.set_if_exists(v1::IF_EXISTS_KEEP);
        call->Send(world.name, request);
      });
  return call;
}

grpc::ServerUnaryReactor* ListInCluster(CallContext& context, size_t page_size,
                                        const v1::ListWorldsRequest& request,
                                        v1::ListWorldsResponse& response) {
  UnaryCall call(&context);
  grpc::ServerUnaryReactor* const reactor = call.reactor();
  context.cluster->directory().NextRoutes(
      [&, page_size,
       call = std::move(call)](const absl::StatusOr<RoutingTableRef>& routes) mutable {
        if (!routes.ok()) return call.Finish(routes.status());
        PodRequest to_each{rpc::MethodNamed("ListWorlds"), request.SerializeAsString(),
                           OnBehalfOf(context)};
        to_each.options.timeout_seconds = kListSeconds;
        SendToEach((*routes)->connections, to_each,
                   [&, page_size, routes = *routes,
                    call = std::move(call)](const PodAnswers& pages) mutable {
                     MergeWorldPages(routes->state, pages, context.grant, page_size,
                                     request.page_token(), response);
                     call.Finish(absl::OkStatus());
                   });
      });
  return reactor;
}

}  // namespace orrery::server
