#include "server/cluster/directory.h"

#include <future>

#include "server/host/common/shutting_down.h"
#include "server/host/worlds/tenure.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {
namespace {

absl::StatusOr<std::shared_ptr<Peer>> ServerOf(const Chart& chart, const std::string& world) {
  const auto lease = chart.roster.leases.find(world);
  if (lease == chart.roster.leases.end()) return NoSuchWorld(world);
  if (!lease->second.serving) return WorldMoved(world);
  const std::shared_ptr<Peer>& peer = chart.peers.at(lease->second.owner);
  if (peer->Connected()) return peer;
  return Unavailable("OWNER_UNREACHABLE",
                     "the server that has world %s cannot be reached; retry, or check its "
                     "--cluster-address",
                     Quoted(world));
}

}  // namespace

void Directory::NextChart(Charted done) {
  std::unique_lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    return done(ShuttingDown());
  }
  waiting_.push_back(std::move(done));
  wake_();
}

absl::StatusOr<ChartRef> Directory::AwaitNextChart() {
  std::promise<absl::StatusOr<ChartRef>> promise;
  auto chart = promise.get_future();
  NextChart([promise = std::move(promise)](absl::StatusOr<ChartRef> next) mutable {
    promise.set_value(std::move(next));
  });
  return chart.get();
}

void Directory::Locate(Search search, Located done) {
  absl::StatusOr<std::shared_ptr<Peer>> peer = ServerOf(*latest(), search.world);
  if (peer.ok()) return done(std::move(peer));
  Relocate(std::move(search), std::move(done));
}

void Directory::Relocate(Search search, Located done) {
  NextChart([this, search = std::move(search),
             done = std::move(done)](const absl::StatusOr<ChartRef>& chart) mutable {
    if (!chart.ok()) return done(chart.status());
    if (search.stop.stop_requested()) return done(absl::CancelledError());
    absl::StatusOr<std::shared_ptr<Peer>> peer = ServerOf(**chart, search.world);
    if (absl::IsUnavailable(peer.status()) && WallClock::now() < search.deadline) {
      return Relocate(std::move(search), std::move(done));
    }
    done(std::move(peer));
  });
}

absl::StatusOr<ChartRef> Directory::Update(absl::FunctionRef<absl::StatusOr<Roster>()> read) {
  std::unique_lock lock(mutex_);
  std::vector<Charted> waiting = std::exchange(waiting_, {});
  lock.unlock();

  absl::StatusOr<Roster> roster = read();
  absl::StatusOr<ChartRef> chart =
      roster.ok() ? absl::StatusOr<ChartRef>(ChartOf(*std::move(roster))) : roster.status();
  if (chart.ok()) {
    lock.lock();
    const ChartRef earlier = std::exchange(latest_, *chart);
    lock.unlock();
    for (const auto& [id, peer] : earlier->peers) {
      if (!(*chart)->peers.contains(id)) peer->Abandon();
    }
  }
  for (Charted& done : waiting) done(chart);
  return chart;
}

void Directory::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  std::vector<Charted> waiting = std::exchange(waiting_, {});
  const ChartRef last = std::exchange(latest_, std::make_shared<Chart>());
  lock.unlock();
  for (const auto& [id, peer] : last->peers) peer->Abandon();
  for (Charted& done : waiting) done(ShuttingDown());
}

ChartRef Directory::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

ChartRef Directory::ChartOf(Roster roster) const {
  const ChartRef earlier = latest();
  auto chart = std::make_shared<Chart>(Chart{std::move(roster)});
  for (const auto& [id, pod] : chart->roster.pods) {
    const auto known = earlier->peers.find(id);
    chart->peers[id] = known != earlier->peers.end() ? known->second : connect_(pod.address);
    chart->peers[id]->Connected();
  }
  return chart;
}

}  // namespace orrery::server
