#include "server/cluster/cluster_worlds.h"

#include <map>
#include <utility>

#include "server/host/worlds/world_errors.h"
#include "server/host/worlds/worlds.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::StatusOr<bool> CreateIfAbsent(Cluster& cluster, const NewWorld& world) {
  Worlds& worlds = cluster.worlds();
  ORRERY_ASSIGN_OR_RETURN(const RoutingTableRef routes, cluster.directory().AwaitNextRoutes());
  const ClusterState& state = routes->state;
  if (state.leases.contains(world.name)) return false;
  if (state.leases.size() >= worlds.options().max_worlds) {
    return TooManyWorlds(state.leases.size());
  }
  const absl::Status status = worlds.persistence().CreateInStore(world);
  if (absl::IsAborted(status)) return false;
  ORRERY_RETURN_IF_ERROR(status);
  return true;
}

void MergeWorldPages(const ClusterState& state, const PodAnswers& pages, const Grant& grant,
                     size_t page_size, const std::string& after, v1::ListWorldsResponse& response) {
  std::map<std::string, v1::World> described;
  for (const auto& [pod, bytes] : pages) {
    v1::ListWorldsResponse page;
    if (!bytes.ok() || !page.ParseFromString(*bytes)) continue;
    for (const v1::World& world : page.worlds()) {
      if (world.stored()) described[world.name()] = world;
    }
  }
  for (auto it = state.leases.upper_bound(after); it != state.leases.end(); ++it) {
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

}  // namespace orrery::server
