#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "orrery/v1/session.pb.h"
#include "server/host/replication/entity_scheduler.h"
#include "server/host/replication/member_table.h"
#include "server/host/replication/options.h"
#include "server/host/replication/shared_update_cache.h"
#include "server/host/replication/target_table.h"
#include "sim/interest/interest.h"
#include "sim/interest/private_animations.h"

namespace orrery::server {

// Keeps one client in step with a world. It holds what the client was last sent and no queue, so
// its size depends on the view, never on how far behind the client is. Replicators may work in
// parallel. An update takes PlanSurvey, DeclareSurvey, TransformCache::Resolve, Prepare, Declare,
// SharedUpdateCache::Refresh and Write, in that order.
class Replicator {
 public:
  // How far an update has brought the client.
  struct Progress {
    bool synced = false;
    size_t backlog = 0;
    uint64_t missed_events = 0;
  };

  // `avatar` is always in view; 0 is none. Messages find the client by `avatar_name`, also after
  // the avatar has been despawned.
  explicit Replicator(EntityId avatar = 0, std::string avatar_name = "")
      : interest_(avatar), avatar_name_(std::move(avatar_name)) {}

  const Interest& interest() const { return interest_; }
  void SetView(View view) { interest_.SetView(std::move(view)); }
  void SetClearance(Clearance clearance) { interest_.SetClearance(std::move(clearance)); }
  const PrivateAnimations& animations() const { return animations_; }
  PrivateAnimations& animations() { return animations_; }
  const ReplicationOptions& options() const { return options_; }
  uint64_t next_event() const { return next_event_; }

  // For a new stream, whose client holds nothing.
  void Restart(const ReplicationOptions& options, uint64_t next_event);

  std::optional<Region> SearchRegionIn(const World& world) {
    return interest_.SearchRegionIn(world);
  }
  // Finds what is in view now.
  void Survey(const World& world);
  // These find the entities that the next survey will evaluate, and tell the cache.
  void PlanSurvey(const World& world) { interest_.Plan(world); }
  void DeclareSurvey(const World& world, SharedUpdateCache& cache) const {
    interest_.Declare(world, cache.transforms());
  }
  // Surveys, and finds the members that may have news.
  void Prepare(const World& world, SharedUpdateCache& cache);
  // Tells the cache what Write will ask about.
  void Declare(SharedUpdateCache& cache) const;
  // Adds the news of entities and the events to an empty update, and takes them as delivered.
  // Shared parts go in already serialised, so `update` has to be serialised before it can be read.
  Progress Write(const World& world, SharedUpdateCache& cache, const UpdateLimits& limits,
                 v1::SessionUpdate& update);

  // Keeps the entries of all that the client holds through the cache's next Sweep.
  void MarkMembers(SharedUpdateCache& cache) const;

 private:
  void WatchNewTargets(const World& world);
  void WakeEditedMembers(const World& world);
  void WakeParents(const World& world);
  void ListAwakeMembers();
  void NoteWhetherSynced();
  void WriteLeft(v1::SessionUpdate& update);

  Interest interest_;
  std::string avatar_name_;
  PrivateAnimations animations_;
  ReplicationOptions options_;
  MemberTable members_;
  TargetTable targets_;
  WaitingEntrants waiting_entrants_;
  std::vector<uint32_t> awake_;     // From Prepare, for Declare and Write. None of them is leaving.
  uint64_t prepared_revision_ = 0;  // Edits up to it have woken their members.
  uint64_t next_event_ = 1;
  uint32_t updates_before_sync_ = 0;
  bool synced_ = false;
};

}  // namespace orrery::server
