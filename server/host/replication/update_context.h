#pragma once

#include "orrery/v1/session.pb.h"
#include "server/host/replication/member_table.h"
#include "server/host/replication/options.h"
#include "server/host/replication/shared_update_cache.h"
#include "sim/interest/interest.h"
#include "sim/interest/private_animations.h"
#include "sim/world/observer.h"

namespace orrery::server {

// What the writers of one update for one client work on.
struct UpdateContext {
  const World& world;
  SharedUpdateCache& cache;
  const ReplicationOptions& options;
  Interest& interest;
  MemberTable& members;
  PrivateAnimations& animations;
  v1::SessionUpdate& update;

  // It sees through the private controllers.
  const Observer observer{world, cache.transforms(), &animations.controllers()};
  const double now = world.time();
  // Whether anything may differ between this client and the shared state.
  const bool has_private =
      !animations.controllers().empty() || !members.private_transforms().empty();
};

}  // namespace orrery::server
