#include "server/cluster/world_supervisor.h"

#include <algorithm>
#include <cmath>

#include "server/cluster/balancing.h"
#include "server/cluster/shared_models.h"
#include "server/host/worlds/journal.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr int kWorldLoaders = 4;
constexpr Seconds kBackOffAfterFailure = 1s;
constexpr Seconds kRetrySetAside = 30s;

constexpr Seconds kMeasureEvery = 1s;
constexpr Seconds kSmoothOver = 10s;
constexpr double kChangeWorthReporting = 0.25;

constexpr size_t kMaxMovesAtOnce = 16;
// In lease durations: the time between two rebalancings, and from a world's arrival until it may
// move again.
constexpr double kRebalanceEvery = 0.4;
constexpr double kSettleFor = 2;
// The share of its threads that a pod must be using before it interrupts clients to move a world.
constexpr double kCrowded = 0.5;

Seconds Since(WallClock::time_point time) { return WallClock::now() - time; }

}  // namespace

WorldSupervisor::WorldSupervisor(LeaseTable& lease_table, const Heartbeat& heartbeat,
                                 Worlds& worlds, SharedModels& models, Strand& strand,
                                 std::function<void()> wake)
    : lease_table_(lease_table),
      heartbeat_(heartbeat),
      worlds_(worlds),
      models_(models),
      strand_(strand),
      wake_(std::move(wake)),
      loaders_(EventLoop::Start(kWorldLoaders)) {}

void WorldSupervisor::Reconcile(const ClusterState& state,
                                const std::map<std::string, PodId>& assignments) {
  const PodId self = lease_table_.self();
  // Claims come first, because `state` will not show the leases that are released below.
  if (open_) {
    Rebalance(state);
    ClaimAssigned(state, assignments);
  } else {
    for (const auto& [name, lease] : state.leases) {
      if (lease.owner == self && !owned_.contains(name))
        lease_table_.Release(lease.world).IgnoreError();
    }
  }
  for (auto it = owned_.begin(); it != owned_.end();) {
    OwnedWorld& owned = it->second;
    const auto lease = state.leases.find(it->first);
    const bool ours = lease != state.leases.end() && lease->second.owner == self &&
                      lease->second.world == owned.key;
    if (Reconcile(owned, ours ? &lease->second : nullptr)) {
      ++it;
    } else {
      it = owned_.erase(it);
      wake_();
    }
  }
}

void WorldSupervisor::ClaimAssigned(const ClusterState& state,
                                    const std::map<std::string, PodId>& assignments) {
  std::vector<WorldKey> wanted;
  for (const auto& [name, lease] : state.leases) {
    const auto assignment = assignments.find(name);
    const PodId pod = assignment != assignments.end() ? assignment->second : lease.owner;
    if (pod == lease_table_.self() && !owned_.contains(name)) wanted.push_back(lease.world);
  }
  // A claim is valid only within a lease term that began before it.
  const std::shared_ptr<const LeaseTerm> lease_term = heartbeat_.lease_term();
  if (wanted.empty() || !lease_term->IsValid()) return;
  for (const WorldKey& world : lease_table_.Claim(wanted).value_or(std::vector<WorldKey>())) {
    Load(owned_[world.name] = {world, state.leases.at(world.name).load}, lease_term);
  }
}

void WorldSupervisor::Load(OwnedWorld& owned, std::shared_ptr<const LeaseTerm> lease_term) {
  WorldAdoption::Done done =
      OnStrand(std::bind_front(&WorldSupervisor::OnLoaded, this, std::ref(owned)));
  loaders_->Post([this, world = owned.key, lease_term = std::move(lease_term),
                  done = std::move(done)]() mutable {
    if (!lease_term->IsValid()) return done(absl::AbortedError(""));
    if (const absl::Status status = models_.CatchUp(); !status.ok()) return done(status);
    worlds_.adoption().Adopt(world, std::move(lease_term), std::move(done));
  });
}

void WorldSupervisor::OnLoaded(OwnedWorld& owned, absl::StatusOr<std::shared_ptr<WorldHost>> host) {
  owned.since = owned.measured = WallClock::now();
  if (!host.ok()) {
    owned.stage = OwnedWorld::Stage::kBackingOff;
    if (!absl::IsUnavailable(host.status())) return;
    return LogWarning("cannot take world %s yet: %s", Quoted(owned.key.name),
                      host.status().message());
  }
  owned.stage = OwnedWorld::Stage::kServing;
  owned.host = *std::move(host);
  owned.busy = std::max(0.0, owned.load - LoadOf(0, owned.host->Summary().entity_count));
  Metrics().adopted_worlds.Increment();
  // ReportLoad tries again if this fails.
  lease_table_.MarkServing(owned.key, owned.load).IgnoreError();
  wake_();
}

bool WorldSupervisor::Reconcile(OwnedWorld& owned, const ClusterState::Lease* lease) {
  switch (owned.stage) {
    case OwnedWorld::Stage::kLoading:
    case OwnedWorld::Stage::kStoring:
      return true;
    case OwnedWorld::Stage::kBackingOff:
      return open_ && Since(owned.since) < kBackOffAfterFailure;
    case OwnedWorld::Stage::kServing:
      if (lease != nullptr && MayStay(owned)) {
        ReportLoad(owned, *lease);
      } else {
        StopServing(owned);
      }
      return true;
    case OwnedWorld::Stage::kUnstored:
      StoreLastChanges(owned);
      return true;
    case OwnedWorld::Stage::kStored:
      // A world that closed only because the database was away keeps its lease, and is loaded
      // again.
      if (lease == nullptr || (open_ && !owned.moving)) return false;
      if (!lease_table_.Release(owned.key).ok()) return true;
      LogInfo("handed over world %s", Quoted(owned.key.name));
      return false;
  }
  return true;
}

bool WorldSupervisor::MayStay(const OwnedWorld& owned) const {
  if (!open_ || owned.moving || !owned.host->IsOwned()) return false;
  return Since(owned.since) < kRetrySetAside || owned.host->Summary().load_error.empty();
}

void WorldSupervisor::ReportLoad(OwnedWorld& owned, const ClusterState::Lease& lease) {
  if (const Seconds span = Since(owned.measured); span >= kMeasureEvery) {
    const WallClock::duration total = owned.host->strand().busy_time();
    const double busy = (total - std::exchange(owned.busy_time, total)) / span;
    owned.busy += (busy - owned.busy) * std::min(1.0, span / kSmoothOver);
    owned.measured = WallClock::now();
  } else if (lease.serving) {
    return;
  }
  const double load = LoadOf(owned.busy, owned.host->Summary().entity_count);
  if (!lease.serving || std::abs(load - lease.load) > lease.load * kChangeWorthReporting) {
    lease_table_.MarkServing(owned.key, load).IgnoreError();  // The next round sees that it failed.
  }
}

void WorldSupervisor::StopServing(OwnedWorld& owned) {
  if (!owned.host->IsOwned()) {
    LogWarning("world %s closed, because its lease ran out", Quoted(owned.key.name));
  }
  worlds_.adoption().StopServing(*owned.host);
  StoreLastChanges(owned);
}

// Reconcile calls this again for as long as the database is away, so an outage loses nothing.
void WorldSupervisor::StoreLastChanges(OwnedWorld& owned) {
  owned.stage = OwnedWorld::Stage::kStoring;
  auto stored = OnStrand([this, &owned](const absl::Status& status) {
    const bool again = absl::IsUnavailable(status);
    owned.stage = again ? OwnedWorld::Stage::kUnstored : OwnedWorld::Stage::kStored;
    if (!again) wake_();
  });
  owned.host->Post([&host = *owned.host, stored = std::move(stored)]() mutable {
    host.journal().Flush(std::move(stored));
  });
}

void WorldSupervisor::Rebalance(const ClusterState& state) {
  if (Since(last_rebalance_) < lease_table_.lease_duration() * kRebalanceEvery) return;
  last_rebalance_ = WallClock::now();
  const bool crowded = PodLoads(state)[lease_table_.self()] > worlds_.options().threads * kCrowded;
  const auto movable = [&](const std::string& name) {
    const auto found = owned_.find(name);
    if (found == owned_.end()) return false;
    const OwnedWorld& owned = found->second;
    return owned.stage == OwnedWorld::Stage::kServing &&
           Since(owned.since) > lease_table_.lease_duration() * kSettleFor &&
           (crowded || !owned.host->has_audience());
  };
  for (const std::string& name :
       WorldsToMove(state, lease_table_.self(), kMaxMovesAtOnce, movable)) {
    owned_.at(name).moving = true;
  }
}

}  // namespace orrery::server
