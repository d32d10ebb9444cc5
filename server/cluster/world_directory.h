#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "server/cluster/pod_connection.h"
#include "server/host/common/event_loop.h"
#include "server/store/postgres/lease_table.h"

namespace orrery::server {

// The cluster's state at one moment, with a connection to each of its pods.
struct RoutingTable {
  ClusterState state;
  std::map<PodId, std::shared_ptr<PodConnection>> connections;
};

using RoutingTableRef = std::shared_ptr<const RoutingTable>;

// Finds the pod that serves a world. Any thread may ask. Callbacks run on any thread, and must not
// block.
class WorldDirectory {
 public:
  using Connect = std::function<std::shared_ptr<PodConnection>(const std::string& address)>;
  using RoutesCallback = absl::AnyInvocable<void(absl::StatusOr<RoutingTableRef>)>;
  using OwnerCallback = absl::AnyInvocable<void(absl::StatusOr<std::shared_ptr<PodConnection>>)>;

  struct Lookup {
    std::string world;
    WallClock::time_point deadline;
    std::stop_token stop;
  };

  // `wake` asks for an Update soon. A lookup gives up after `timeout`.
  WorldDirectory(Connect connect, std::function<void()> wake, WallClock::duration timeout)
      : connect_(std::move(connect)), wake_(std::move(wake)), timeout_(timeout) {}

  // Gives a routing table that is read from the database after this call.
  void NextRoutes(RoutesCallback done);
  absl::StatusOr<RoutingTableRef> AwaitNextRoutes();

  Lookup LookupOf(std::string world, std::stop_token stop) const {
    return {std::move(world), WallClock::now() + timeout_, std::move(stop)};
  }
  // Gives the pod that serves a world, from the latest routing table if that names one. While the
  // world is between pods, or its pod cannot be reached, it waits.
  void Locate(Lookup lookup, OwnerCallback done);
  // The same, but it waits for a new routing table, for when the latest may be out of date.
  void Relocate(Lookup lookup, OwnerCallback done);

  // Call these two from one thread only.
  absl::StatusOr<RoutingTableRef> Update(absl::FunctionRef<absl::StatusOr<ClusterState>()> read);
  // Fails every lookup and every call to a pod, now and from now on.
  void Close();

 private:
  RoutingTableRef latest() const;
  RoutingTableRef RoutesFor(ClusterState state) const;

  const Connect connect_;
  const std::function<void()> wake_;
  const WallClock::duration timeout_;

  mutable std::mutex mutex_;
  RoutingTableRef latest_ = std::make_shared<RoutingTable>();
  std::vector<RoutesCallback> waiting_;
  bool closed_ = false;
};

}  // namespace orrery::server
