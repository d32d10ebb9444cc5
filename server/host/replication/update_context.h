#pragma once

#include "orrery/v1/session.pb.h"
#include "server/host/replication/member_table.h"
#include "server/host/replication/options.h"
#include "server/host/replication/shared_update_cache.h"
#include "server/host/replication/target_table.h"
#include "sim/interest/interest.h"
#include "sim/interest/private_animations.h"
#include "sim/world/observer.h"

namespace orrery::server {

// It sees through the client's private controllers, and ignores the targets that are hidden from
// it.
inline Observer ClientObserver(const World& world, SharedUpdateCache& cache,
                               const Interest& interest, const PrivateAnimations& animations) {
  Observer observer(world, cache.transforms(), &animations.controllers());
  observer.HideTargets(interest.HiddenTargets());
  return observer;
}

// What the writers of one update for one client work on.
struct UpdateContext {
  const World& world;
  SharedUpdateCache& cache;
  const ReplicationOptions& options;
  Interest& interest;
  MemberTable& members;
  PrivateAnimations& animations;
  TargetTable& targets;
  v1::SessionUpdate& update;

  const Observer observer = ClientObserver(world, cache, interest, animations);
  const double now = world.time();
  // Whether anything may differ between this client and the shared state.
  const bool has_private = !animations.controllers().empty() ||
                           !members.private_transforms().empty() || targets.any_private();
};

}  // namespace orrery::server
