#include "server/grpc/worlds/across_pods.h"

#include "proto/rpc/methods.h"
#include "server/cluster/cluster.h"
#include "server/cluster/errand.h"
#include "server/grpc/cluster/forward.h"

namespace orrery::server {
namespace {

// A pod that is slower does not hold up the list.
constexpr double kListSeconds = 2;

// Returns whether it was this call that made the world. It blocks.
absl::StatusOr<bool> FoundIfAbsent(Cluster& cluster, const NewWorld& world) {
  Worlds& worlds = cluster.worlds();
  ORRERY_ASSIGN_OR_RETURN(const ChartRef chart, cluster.directory().AwaitNextChart());
  const Roster& roster = chart->roster;
  if (roster.leases.contains(world.name)) return false;
  if (roster.leases.size() >= worlds.options().max_worlds) {
    return TooManyWorlds(roster.leases.size());
  }
  const absl::Status status = worlds.Found(world);
  if (absl::IsAborted(status)) return false;
  ORRERY_RETURN_IF_ERROR(status);
  return true;
}

// The roster says which worlds are on the page, and each pod has described its first few.
void MergePages(const Roster& roster, const Answers& pages, const Grant& grant, size_t page_size,
                const std::string& after, v1::ListWorldsResponse& response) {
  std::map<std::string, v1::World> described;
  for (const auto& [pod, bytes] : pages) {
    v1::ListWorldsResponse page;
    if (!bytes.ok() || !page.ParseFromString(*bytes)) continue;
    for (const v1::World& world : page.worlds()) {
      if (world.stored()) described[world.name()] = world;
    }
  }
  for (auto it = roster.leases.upper_bound(after); it != roster.leases.end(); ++it) {
    const std::string& name = it->first;
    if (!grant.Covers(name)) continue;
    if (std::cmp_equal(response.worlds_size(), page_size)) {
      return response.set_next_page_token(response.worlds().rbegin()->name());
    }
    v1::World& world = *response.add_worlds();
    if (described.contains(name)) {
      world = std::move(described[name]);
    } else {
      world.set_name(name);
      world.set_stored(true);
      world.set_load_error("it is between servers");
    }
  }
}

}  // namespace

grpc::ServerUnaryReactor* CreateInCluster(CallContext& context, NewWorld world,
                                          const v1::CreateWorldRequest& request,
                                          v1::World& response) {
  auto* const call = new ForwardedCall(context, "CreateWorld", response);
  Cluster& cluster = *context.cluster;
  cluster.worlds().RunBlocking(
      [&cluster, call, world = std::move(world), request = request]() mutable {
        const absl::StatusOr<bool> made = FoundIfAbsent(cluster, world);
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
  context.cluster->directory().NextChart([&, page_size, call = std::move(call)](
                                             const absl::StatusOr<ChartRef>& chart) mutable {
    if (!chart.ok()) return call.Finish(chart.status());
    Errand errand{rpc::MethodNamed("ListWorlds"), request.SerializeAsString(), OnBehalfOf(context)};
    errand.options.timeout_seconds = kListSeconds;
    SendToEach(
        (*chart)->peers, errand,
        [&, page_size, chart = *chart, call = std::move(call)](const Answers& pages) mutable {
          MergePages(chart->roster, pages, context.grant, page_size, request.page_token(),
                     response);
          call.Finish(absl::OkStatus());
        });
  });
  return reactor;
}

}  // namespace orrery::server
