#include "server/cluster/cluster.h"

#include <algorithm>
#include <future>

#include "orrery/pod/pod.pb.h"
#include "server/access/authority.h"
#include "server/channel/pod_channel.h"
#include "server/cluster/errand.h"
#include "server/cluster/heartbeat.h"
#include "server/cluster/placement.h"
#include "server/cluster/shared_models.h"
#include "server/cluster/steward.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "server/secrets/secrets.h"

namespace orrery::server {
namespace {

// As shares of a lease's term: from one round to the next, and how long a call waits for a world.
constexpr double kRoundShare = 0.2;
constexpr double kSearchShare = 2;
// However many calls are waiting, rounds are this far apart, and take a fifth of the time at most.
constexpr std::chrono::milliseconds kLeastPause(10);
constexpr int kPausePerRound = 4;
constexpr double kNudgeSeconds = 1;

// How others reach a port. One that is bound to every address is reached as the database sees it.
std::string AddressOf(const std::string& bound, const std::string& local_host) {
  const size_t colon = bound.rfind(':');
  const std::string host = bound.substr(0, colon);
  if (host != "0.0.0.0" && host != "[::]") return bound;
  if (local_host.find(':') != std::string::npos)
    return "[" + local_host + "]" + bound.substr(colon);
  return (local_host.empty() ? "127.0.0.1" : local_host) + bound.substr(colon);
}

class Pod final : public Cluster {
 public:
  Pod(std::shared_ptr<postgres::Database> database, Worlds& worlds, ModelLibrary& models,
      Options options, Tls tls, Authority authority, uint64_t model_changes)
      : options_(std::move(options)),
        local_host_(database->local_host()),
        tls_(std::move(tls)),
        authority_(std::move(authority)),
        worlds_(worlds),
        ledger_(std::move(database), options_.lease),
        heartbeat_(ledger_, [this] { Wake(); }),
        directory_(
            std::bind_front(&Pod::Connect, this), [this] { Wake(); }, OfTerm(kSearchShare)),
        models_(models, ledger_, directory_, model_changes),
        steward_(ledger_, heartbeat_, worlds, models_, *strand_, [this] { Wake(); }) {
    models.SetSharers(&models_);
  }

  // Its tasks use the rest.
  ~Pod() override { loop_.reset(); }

  absl::Status Join(const std::string& bound) override {
    const std::string address =
        options_.address.empty() ? AddressOf(bound, local_host_) : options_.address;
    ORRERY_RETURN_IF_ERROR(heartbeat_.Start(address));
    LogInfo("joined the cluster, in which this server is reached at %s", Quoted(address));
    return models_.CatchUp();
  }

  void Open() override {
    open_ = true;
    SetOpen(true);
    directory_.AwaitNextChart().IgnoreError();
  }

  void HandOver() override {
    if (!open_.exchange(false)) return;
    SetOpen(false);
    // A round tends the worlds after it has given out its chart, so `idle_` is of the one before.
    const WallClock::time_point deadline = WallClock::now() + OfTerm(kSearchShare);
    for (int idle_rounds = 0; idle_rounds < 2; idle_rounds = idle_ ? idle_rounds + 1 : 0) {
      if (!directory_.AwaitNextChart().ok() || WallClock::now() > deadline) return;
    }
  }

  void Stop() override {
    HandOver();
    heartbeat_.Stop();
    std::promise<void> stopped;
    strand_->Post([&] {
      stopped_ = true;
      strand_->CancelTimers();
      directory_.Close();
      stopped.set_value();
    });
    stopped.get_future().wait();
    // Worlds that are still being stored keep their leases until those expire.
    if (idle_) ledger_.Resign().IgnoreError();
  }

  const Tls& tls() const override { return tls_; }
  const Authority& authority() const override { return authority_; }
  Worlds& worlds() override { return worlds_; }
  Directory& directory() override { return directory_; }
  SharedModels& models() override { return models_; }
  bool in_touch() const override { return heartbeat_.tenure()->Holds(); }

  void Wake() override {
    if (!woken_.exchange(true)) strand_->Post([this] { AwaitRound(rested_); });
  }

 private:
  WallClock::duration OfTerm(double share) const {
    return std::chrono::duration_cast<WallClock::duration>(options_.lease * share);
  }

  // The last to let go of a peer is often one of its own calls.
  std::shared_ptr<Peer> Connect(const std::string& address) {
    return {new Peer(address, OpenPodChannel(address, tls_)),
            [this, hold = strand_->Hold()](Peer* peer) mutable {
              strand_->Post([peer] { delete peer; });
              hold.reset();
            }};
  }

  void SetOpen(bool open) {
    heartbeat_.SetOpen(open);
    strand_->Post([this, open] { steward_.SetOpen(open); });
  }

  void AwaitRound(WallClock::time_point time) {
    if (!stopped_) strand_->SetAlarm(time, [this] { Round(); });
  }

  void Round() {
    if (stopped_) return;
    woken_ = false;
    const WallClock::time_point start = WallClock::now();
    const absl::StatusOr<ChartRef> chart = directory_.Update([&] { return ledger_.Read(); });
    const WallClock::duration pause = std::min<WallClock::duration>(
        kLeastPause + (WallClock::now() - start) * kPausePerRound, OfTerm(kRoundShare));
    if (chart.ok()) Act(**chart);
    Metrics().leases_lost.Set(in_touch() ? 0 : 1);
    rested_ = WallClock::now() + pause;
    AwaitRound(WallClock::now() + OfTerm(kRoundShare));
  }

  void Act(const Chart& chart) {
    const Roster& roster = chart.roster;
    const std::map<std::string, PodId> places = PlaceOrphans(roster);
    steward_.Tend(roster, places);
    idle_ = steward_.idle();
    Nudge(chart, places);
    models_.Notice(roster.model_changes);
    const auto expired = [](const auto& pod) { return pod.second.expired; };
    if (std::ranges::any_of(roster.pods, expired) && heartbeat_.steady()) Evict();

    const auto unserved = [](const auto& lease) { return !lease.second.serving; };
    Metrics().cluster_servers.Set(static_cast<double>(roster.pods.size()));
    Metrics().unserved_worlds.Set(
        static_cast<double>(std::ranges::count_if(roster.leases, unserved)));
  }

  // They would see their worlds in their next rounds, but this is sooner.
  void Nudge(const Chart& chart, const std::map<std::string, PodId>& places) const {
    std::map<PodId, std::shared_ptr<Peer>> takers;
    for (const auto& [world, pod] : places) {
      if (pod != ledger_.self()) takers[pod] = chart.peers.at(pod);
    }
    SendToEach(takers, PodErrand(pod::NudgeRequest(), kNudgeSeconds), [](const Answers&) {});
  }

  void Evict() {
    for (const std::string& address : ledger_.EvictExpired().value_or(std::vector<std::string>())) {
      LogWarning("the leases of the server at %s have expired, so its worlds move",
                 Quoted(address));
      Wake();
    }
  }

  const Options options_;
  const std::string local_host_;
  const Tls tls_;
  const Authority authority_;
  Worlds& worlds_;

  std::unique_ptr<EventLoop> loop_ = EventLoop::Start(1);
  const std::unique_ptr<Strand> strand_ = loop_->MakeStrand();
  Ledger ledger_;
  Heartbeat heartbeat_;
  Directory directory_;
  SharedModels models_;
  std::atomic<bool> woken_ = false;
  std::atomic<bool> open_ = false;
  std::atomic<bool> idle_ = true;  // The steward was, in the last round.

  // These belong to the strand.
  Steward steward_;
  WallClock::time_point rested_;  // The earliest for the next round.
  bool stopped_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Create(
    std::shared_ptr<postgres::Database> database, Store& store, Worlds& worlds,
    ModelLibrary& models, const Options& options) {
  // Whoever can read it can write every world anyway.
  ORRERY_ASSIGN_OR_RETURN(const std::string key,
                          store.Secret("cluster-key", RandomHex(Tls::kMinKeyBytes)));
  ORRERY_ASSIGN_OR_RETURN(Tls tls, Tls::FromKey(key));

  ORRERY_ASSIGN_OR_RETURN(const Roster roster, Ledger(database, options.lease).Read());
  return std::make_unique<Pod>(std::move(database), worlds, models, options, std::move(tls),
                               Authority::OfKey(key), roster.model_changes);
}

}  // namespace orrery::server
