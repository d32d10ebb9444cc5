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
  // Taking comes first, because the roster does not show what is released below.
  if (open_ && heartbeat_.tenure()->Holds()) {
    for (const auto& [name, lease] : roster.leases) {
      const auto place = places.find(name);
      const PodId pod = place != places.end() ? place->second : lease.owner;
      if (pod == self && !charges_.contains(name)) Take(lease);
    }
    Shed(roster);
  }
  for (auto it = charges_.begin(); it != charges_.end();) {
    Charge& charge = it->second;
    const auto lease = roster.leases.find(it->first);
    const bool ours = lease != roster.leases.end() && lease->second.owner == self &&
                      charge.stage != Charge::Stage::kLoading &&
                      lease->second.world == charge.world;
    if (Tend(charge, ours ? &lease->second : nullptr)) {
      ++it;
    } else {
      it = charges_.erase(it);
      wake_();
    }
  }
}

// Until it has loaded, the charge's world and host are the loader's.
void Steward::Take(const Roster::Lease& lease) {
  Charge& charge = charges_[lease.world.name] = {.world = lease.world};
  auto loaded = OnStrand([this, &charge, load = lease.load](const absl::Status& status) {
    charge.stage = charge.host ? Charge::Stage::kServing : Charge::Stage::kResting;
    charge.since = charge.measured = WallClock::now();
    if (charge.host) {
      charge.busy = std::max(0.0, load - LoadOf(0, charge.host->Summary().entity_count));
      Metrics().adopted_worlds.Increment();
      wake_();
    } else if (!absl::IsAborted(status) && !absl::IsNotFound(status)) {
      LogWarning("cannot take world %s yet: %s", Quoted(charge.world.name), status.message());
    }
  });
  loaders_->Post([this, &charge, tenure = heartbeat_.tenure(), load = lease.load,
                  loaded = std::move(loaded)]() mutable { loaded(Load(charge, tenure, load)); });
}

absl::Status Steward::Load(Charge& charge, std::shared_ptr<const Tenure> tenure, double load) {
  if (!tenure->Holds()) return absl::AbortedError("");
  ORRERY_ASSIGN_OR_RETURN(charge.world, ledger_.Claim(charge.world));
  ORRERY_RETURN_IF_ERROR(models_.CatchUp());
  ORRERY_ASSIGN_OR_RETURN(charge.host, worlds_.Adopt(charge.world, std::move(tenure)));
  return ledger_.MarkServing(charge.world, load);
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
    const Charge& charge = charges_.at(name);
    return charge.stage == Charge::Stage::kServing &&
           Since(charge.since) > ledger_.term() * kSettleFor &&
           (crowded || !charge.host->watched());
  };
  for (const std::string& name : Surplus(roster, ledger_.self(), kMaxShedAtOnce, movable)) {
    charges_.at(name).surplus = true;
  }
}

WorldHost::Done Steward::OnStrand(WorldHost::Done then) {
  return [this, hold = strand_.Hold(), then = std::move(then)](absl::Status status) mutable {
    strand_.Post([then = std::move(then), status = std::move(status)]() mutable { then(status); });
  };
}

}  // namespace orrery::server
