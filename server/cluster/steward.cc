#include "server/cluster/steward.h"

#include <algorithm>
#include <cmath>

#include "server/cluster/placement.h"
#include "server/cluster/shared_models.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"

namespace orrery::server {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr int kWorldLoaders = 4;
constexpr Seconds kRestAfterFailure = 1s;
constexpr Seconds kRetrySetAside = 30s;

constexpr Seconds kMeasureEvery = 1s;
constexpr Seconds kSmoothOver = 10s;
constexpr double kChangeWorthReporting = 0.25;

constexpr size_t kMaxShedAtOnce = 16;
// In terms of a lease: between two sheddings, and from a world's arrival until it may be shed.
constexpr double kShedEvery = 0.4;
constexpr double kSettleFor = 2;
// The share of its threads that a pod must be using before it interrupts clients to shed a world.
constexpr double kCrowded = 0.5;

Seconds Since(WallClock::time_point time) { return WallClock::now() - time; }

}  // namespace

Steward::Steward(Ledger& ledger, const Heartbeat& heartbeat, Worlds& worlds, SharedModels& models,
                 Strand& strand, std::function<void()> wake)
    : ledger_(ledger),
      heartbeat_(heartbeat),
      worlds_(worlds),
      models_(models),
      strand_(strand),
      wake_(std::move(wake)),
      loaders_(EventLoop::Start(kWorldLoaders)) {}

void Steward::Tend(const Roster& roster, const std::map<std::string, PodId>& places) {
  const PodId self = ledger_.self();
  // These come first, because the roster does not show what is released below.
  if (open_) {
    Shed(roster);
    TakeAll(roster, places);
  } else {
    for (const auto& [name, lease] : roster.leases) {
      if (lease.owner == self && !charges_.contains(name))
        ledger_.Release(lease.world).IgnoreError();
    }
  }
  for (auto it = charges_.begin(); it != charges_.end();) {
    Charge& charge = it->second;
    const auto lease = roster.leases.find(it->first);
    const bool ours = lease != roster.leases.end() && lease->second.owner == self &&
                      lease->second.world == charge.world;
    if (Tend(charge, ours ? &lease->second : nullptr)) {
      ++it;
    } else {
      it = charges_.erase(it);
      wake_();
    }
  }
}

void Steward::TakeAll(const Roster& roster, const std::map<std::string, PodId>& places) {
  std::vector<WorldKey> wanted;
  for (const auto& [name, lease] : roster.leases) {
    const auto place = places.find(name);
    const PodId pod = place != places.end() ? place->second : lease.owner;
    if (pod == ledger_.self() && !charges_.contains(name)) wanted.push_back(lease.world);
  }
  // A claim is good only under a tenure that began before it.
  const std::shared_ptr<const Tenure> tenure = heartbeat_.tenure();
  if (wanted.empty() || !tenure->Holds()) return;
  for (const WorldKey& world : ledger_.Claim(wanted).value_or(std::vector<WorldKey>())) {
    Load(charges_[world.name] = {world, roster.leases.at(world.name).load}, tenure);
  }
}

void Steward::Load(Charge& charge, std::shared_ptr<const Tenure> tenure) {
  Worlds::Adopted done = OnStrand(std::bind_front(&Steward::OnLoaded, this, std::ref(charge)));
  loaders_->Post(
      [this, world = charge.world, tenure = std::move(tenure), done = std::move(done)]() mutable {
        if (!tenure->Holds()) return done(absl::AbortedError(""));
        if (const absl::Status status = models_.CatchUp(); !status.ok()) return done(status);
        worlds_.Adopt(world, std::move(tenure), std::move(done));
      });
}

void Steward::OnLoaded(Charge& charge, absl::StatusOr<std::shared_ptr<WorldHost>> host) {
  charge.since = charge.measured = WallClock::now();
  if (!host.ok()) {
    charge.stage = Charge::Stage::kResting;
    if (!absl::IsUnavailable(host.status())) return;
    return LogWarning("cannot take world %s yet: %s", Quoted(charge.world.name),
                      host.status().message());
  }
  charge.stage = Charge::Stage::kServing;
  charge.host = *std::move(host);
  charge.busy = std::max(0.0, charge.load - LoadOf(0, charge.host->Summary().entity_count));
  Metrics().adopted_worlds.Increment();
  ledger_.MarkServing(charge.world, charge.load).IgnoreError();  // Report sees if it has failed.
  wake_();
}

bool Steward::Tend(Charge& charge, const Roster::Lease* lease) {
  switch (charge.stage) {
    case Charge::Stage::kLoading:
    case Charge::Stage::kStoring:
      return true;
    case Charge::Stage::kResting:
      return open_ && Since(charge.since) < kRestAfterFailure;
    case Charge::Stage::kServing:
      if (lease != nullptr && MayStay(charge)) {
        Report(charge, *lease);
      } else {
        Dismiss(charge);
      }
      return true;
    case Charge::Stage::kUnstored:
      StoreRest(charge);
      return true;
    case Charge::Stage::kStored:
      // One that closed only because the database was away keeps its lease, and is taken again.
      if (lease == nullptr || (open_ && !charge.surplus)) return false;
      if (!ledger_.Release(charge.world).ok()) return true;
      LogInfo("handed over world %s", Quoted(charge.world.name));
      return false;
  }
  return true;
}

bool Steward::MayStay(const Charge& charge) const {
  if (!open_ || charge.surplus || charge.host->departed()) return false;
  return Since(charge.since) < kRetrySetAside || charge.host->Summary().load_error.empty();
}

void Steward::Report(Charge& charge, const Roster::Lease& lease) {
  if (const Seconds span = Since(charge.measured); span >= kMeasureEvery) {
    const WallClock::duration total = charge.host->busy_time();
    const double busy = (total - std::exchange(charge.busy_time, total)) / span;
    charge.busy += (busy - charge.busy) * std::min(1.0, span / kSmoothOver);
    charge.measured = WallClock::now();
  } else if (lease.serving) {
    return;
  }
  const double load = LoadOf(charge.busy, charge.host->Summary().entity_count);
  if (!lease.serving || std::abs(load - lease.load) > lease.load * kChangeWorthReporting) {
    ledger_.MarkServing(charge.world, load).IgnoreError();  // The next round sees that it failed.
  }
}

void Steward::Dismiss(Charge& charge) {
  if (charge.host->departed()) {
    LogWarning("world %s closed, because its lease ran out", Quoted(charge.world.name));
  }
  worlds_.Dismiss(*charge.host);
  StoreRest(charge);
}

// It goes on trying for as long as the database is away, so an outage loses nothing.
void Steward::StoreRest(Charge& charge) {
  charge.stage = Charge::Stage::kStoring;
  auto stored = OnStrand([this, &charge](const absl::Status& status) {
    const bool again = absl::IsUnavailable(status);
    charge.stage = again ? Charge::Stage::kUnstored : Charge::Stage::kStored;
    if (!again) wake_();
  });
  charge.host->Post([&host = *charge.host, stored = std::move(stored)]() mutable {
    host.Flush(std::move(stored));
  });
}

void Steward::Shed(const Roster& roster) {
  if (Since(last_shed_) < ledger_.term() * kShedEvery) return;
  last_shed_ = WallClock::now();
  const bool crowded = PodLoads(roster)[ledger_.self()] > worlds_.options().threads * kCrowded;
  const auto movable = [&](const std::string& name) {
    const auto found = charges_.find(name);
    if (found == charges_.end()) return false;
    const Charge& charge = found->second;
    return charge.stage == Charge::Stage::kServing &&
           Since(charge.since) > ledger_.term() * kSettleFor &&
           (crowded || !charge.host->watched());
  };
  for (const std::string& name : Surplus(roster, ledger_.self(), kMaxShedAtOnce, movable)) {
    charges_.at(name).surplus = true;
  }
}

}  // namespace orrery::server
