#include "server/cluster/world_directory.h"

#include <future>

#include "server/host/common/shutting_down.h"
#include "server/host/worlds/world_errors.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

absl::StatusOr<std::shared_ptr<PodConnection>> OwnerOf(const RoutingTable& routes,
                                                       const std::string& world) {
  const auto lease = routes.state.leases.find(world);
  if (lease == routes.state.leases.end()) return NoSuchWorld(world);
  if (!lease->second.serving) return WorldMoved(world);
  const std::shared_ptr<PodConnection>& connection = routes.connections.at(lease->second.owner);
  if (connection->Connected()) return connection;
  return Unavailable("OWNER_UNREACHABLE",
                     "the server that has world %s cannot be reached; retry, or check its "
                     "--cluster-address",
                     Quoted(world));
}

}  // namespace

void WorldDirectory::NextRoutes(RoutesCallback done) {
  std::unique_lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    return done(ShuttingDown());
  }
  waiting_.push_back(std::move(done));
  wake_();
}

absl::StatusOr<RoutingTableRef> WorldDirectory::AwaitNextRoutes() {
  std::promise<absl::StatusOr<RoutingTableRef>> promise;
  auto routes = promise.get_future();
  NextRoutes([promise = std::move(promise)](absl::StatusOr<RoutingTableRef> next) mutable {
    promise.set_value(std::move(next));
  });
  return routes.get();
}

void WorldDirectory::Locate(Lookup lookup, OwnerCallback done) {
  absl::StatusOr<std::shared_ptr<PodConnection>> connection = OwnerOf(*latest(), lookup.world);
  if (connection.ok()) return done(std::move(connection));
  Relocate(std::move(lookup), std::move(done));
}

void WorldDirectory::Relocate(Lookup lookup, OwnerCallback done) {
  NextRoutes([this, lookup = std::move(lookup),
              done = std::move(done)](const absl::StatusOr<RoutingTableRef>& routes) mutable {
    if (!routes.ok()) return done(routes.status());
    if (lookup.stop.stop_requested()) return done(absl::CancelledError());
    absl::StatusOr<std::shared_ptr<PodConnection>> connection = OwnerOf(**routes, lookup.world);
    if (absl::IsUnavailable(connection.status()) && WallClock::now() < lookup.deadline) {
      return Relocate(std::move(lookup), std::move(done));
    }
    done(std::move(connection));
  });
}

absl::StatusOr<RoutingTableRef> WorldDirectory::Update(
    absl::FunctionRef<absl::StatusOr<ClusterState>()> read) {
  std::unique_lock lock(mutex_);
  std::vector<RoutesCallback> waiting = std::exchange(waiting_, {});
  lock.unlock();

  absl::StatusOr<ClusterState> state = read();
  absl::StatusOr<RoutingTableRef> routes =
      state.ok() ? absl::StatusOr<RoutingTableRef>(RoutesFor(*std::move(state))) : state.status();
  if (routes.ok()) {
    lock.lock();
    const RoutingTableRef earlier = std::exchange(latest_, *routes);
    lock.unlock();
    for (const auto& [id, connection] : earlier->connections) {
      if (!(*routes)->connections.contains(id)) connection->Abandon();
    }
  }
  for (RoutesCallback& done : waiting) done(routes);
  return routes;
}

void WorldDirectory::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  std::vector<RoutesCallback> waiting = std::exchange(waiting_, {});
  const RoutingTableRef last = std::exchange(latest_, std::make_shared<RoutingTable>());
  lock.unlock();
  for (const auto& [id, connection] : last->connections) connection->Abandon();
  for (RoutesCallback& done : waiting) done(ShuttingDown());
}

RoutingTableRef WorldDirectory::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

RoutingTableRef WorldDirectory::RoutesFor(ClusterState state) const {
  const RoutingTableRef earlier = latest();
  auto routes = std::make_shared<RoutingTable>(RoutingTable{std::move(state)});
  for (const auto& [id, pod] : routes->state.pods) {
    const auto known = earlier->connections.find(id);
    routes->connections[id] =
        known != earlier->connections.end() ? known->second : connect_(pod.address);
    routes->connections[id]->Connected();
  }
  return routes;
}

}  // namespace orrery::server
