#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <optional>

#include "server/host/replication/member_table.h"
#include "server/host/replication/options.h"
#include "sim/interest/interest.h"

namespace orrery::server {

// What one client was told of the entities that its members' constraints aim at.
//
// The client resolves a target that it holds by itself. Any other is sent as a point, or left out
// if it is hidden, so such a member has news when its target moves, enters or leaves, though no
// command has touched it. Only members that have constraints are listed, and no other costs
// anything.
class TargetTable {
 public:
  // Starts an update, after the survey. It marks the members whose targets have news as changed.
  void Refresh(const Observer& observer, const Interest& interest,
               const ReplicationOptions& options, MemberTable& members);

  // Has Refresh look at a member whose controller has changed.
  void Watch(EntityId id) { sent_.try_emplace(id); }

  // Whether some member's pose differs from the shared one because of a target.
  bool any_private() const { return any_private_; }

  // Notes that a member is being described. Returns the controller to send, unless that is the
  // observer's own.
  const Controller* Describe(const Observer& observer, const Interest& interest,
                             const ReplicationOptions& options, const MemberTable& members,
                             Slot slot);

 private:
  std::optional<Controller> Disclose(const Observer& observer, const Interest& interest,
                                     const MemberTable& members, Slot slot);

  // The controller that the client got for each, if it had other targets than the real ones.
  absl::flat_hash_map<EntityId, std::optional<Controller>> sent_;
  std::optional<absl::flat_hash_set<Slot>> entering_;  // Of this update, once it is needed.
  uint64_t revision_ = 0;                              // The world's, at the last Refresh.
  bool any_private_ = false;
};

}  // namespace orrery::server
