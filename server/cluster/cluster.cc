#include "server/cluster/cluster.h"

#include <algorithm>
#include <future>

#include "orrery/pod/pod.pb.h"
#include "server/access/authority.h"
#include "server/channel/pod_channel.h"
#include "server/cluster/balancing.h"
#include "server/cluster/heartbeat.h"
#include "server/cluster/pod_requests.h"
#include "server/cluster/shared_models.h"
#include "server/cluster/world_supervisor.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "server/secrets/secrets.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// As fractions of the lease duration: the time between rounds, and how long a call waits for a
// world that is moving.
constexpr double kRoundShare = 0.2;
constexpr double kLookupShare = 2;
// However often a round is requested, the pause after one is at least kLeastPause, plus
// kPausePerRound times as long as it took.
constexpr std::chrono::milliseconds kLeastPause(10);
constexpr int kPausePerRound = 4;
constexpr double kNudgeSeconds = 1;

// The address at which other pods reach this one. If the port is bound to every interface, that is
// the address from which this pod reaches the database.
std::string AddressOf(const std::string& bound, const std::string& local_host) {
  const size_t colon = bound.rfind(':');
  const std::string host = bound.substr(0, colon);
  if (host != "0.0.0.0" && host != "[::]") return bound;
  if (local_host.find(':') != std::string::npos)
    return "[" + local_host + "]" + bound.substr(colon);
  return (local_host.empty() ? "127.0.0.1" : local_host) + bound.substr(colon);
}

class ClusterMember final : public Cluster {
 public:
  ClusterMember(std::shared_ptr<postgres::Database> database, Worlds& worlds, ModelLibrary& models,
                Options options, Tls tls, Authority authority, uint64_t model_changes)
      : options_(std::move(options)),
        local_host_(database->local_host()),
        tls_(std::move(tls)),
        authority_(std::move(authority)),
        worlds_(worlds),
        lease_table_(std::move(database), options_.lease),
        heartbeat_(lease_table_, [this] { Wake(); }),
        directory_(
            std::bind_front(&ClusterMember::Connect, this), [this] { Wake(); },
            lease_table_.LeaseFraction(kLookupShare)),
        models_(models, worlds, lease_table_, directory_, model_changes),
        supervisor_(lease_table_, heartbeat_, worlds, models_, *strand_, [this] { Wake(); }) {
    models.SetSharers(&models_);
  }

  // The loop's tasks use the other members, so it ends first.
  ~ClusterMember() override { loop_.reset(); }

  absl::Status Join(const std::string& bound) override {
    const std::string address =
        options_.address.empty() ? AddressOf(bound, local_host_) : options_.address;
    ORRERY_RETURN_IF_ERROR(heartbeat_.Start(address));
    LogInfo("joined the cluster, in which this server is reached at %s", Quoted(address));
    return models_.CatchUp();
  }

  void StartTakingWorlds() override {
    open_ = true;
    SetOpen(true);
    directory_.AwaitNextRoutes().IgnoreError();
  }

  void HandOver() override {
    if (!open_.exchange(false)) return;
    SetOpen(false);
    // A round publishes its routing table before it reconciles the worlds, so `idle_` describes the
    // previous round. That is why two idle rounds are needed.
    const WallClock::time_point deadline =
        WallClock::now() + lease_table_.LeaseFraction(kLookupShare);
    for (int idle_rounds = 0; idle_rounds < 2; idle_rounds = idle_ ? idle_rounds + 1 : 0) {
      if (!directory_.AwaitNextRoutes().ok() || WallClock::now() > deadline) return;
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
    if (idle_) lease_table_.Resign().IgnoreError();
  }

  const Tls& tls() const override { return tls_; }
  const Authority& authority() const override { return authority_; }
  Worlds& worlds() override { return worlds_; }
  WorldDirectory& directory() override { return directory_; }
  SharedModels& models() override { return models_; }
  bool holds_leases() const override { return heartbeat_.lease_term()->IsValid(); }

  void Wake() override {
    if (!woken_.exchange(true)) strand_->Post([this] { ScheduleRound(earliest_next_round_); });
  }

 private:
  // A connection must not be destroyed in one of its own callbacks, which often hold the last
  // reference. So it is deleted on the strand.
  std::shared_ptr<PodConnection> Connect(const std::string& address) {
    return {new PodConnection(address, OpenPodChannel(address, tls_)),
            [this, hold = strand_->Hold()](PodConnection* connection) mutable {
              strand_->Post([connection] { delete connection; });
              hold.reset();
            }};
  }

  void SetOpen(bool open) {
    heartbeat_.SetOpen(open);
    strand_->Post([this, open] { supervisor_.SetOpen(open); });
  }

  void ScheduleRound(WallClock::time_point time) {
    if (!stopped_) strand_->SetAlarm(time, [this] { Round(); });
  }

  void Round() {
    if (stopped_) return;
    woken_ = false;
    const WallClock::time_point start = WallClock::now();
    const absl::StatusOr<RoutingTableRef> routes =
        directory_.Update([&] { return lease_table_.Read(); });
    const WallClock::duration pause =
        std::min<WallClock::duration>(kLeastPause + (WallClock::now() - start) * kPausePerRound,
                                      lease_table_.LeaseFraction(kRoundShare));
    if (routes.ok()) Reconcile(**routes);
    Metrics().leases_lost.Set(holds_leases() ? 0 : 1);
    earliest_next_round_ = WallClock::now() + pause;
    ScheduleRound(WallClock::now() + lease_table_.LeaseFraction(kRoundShare));
  }

  void Reconcile(const RoutingTable& routes) {
    const ClusterState& state = routes.state;
    const std::map<std::string, PodId> assignments = AssignUnownedWorlds(state);
    supervisor_.Reconcile(state, assignments);
    idle_ = supervisor_.idle();
    NotifyAssignees(routes, assignments);
    models_.CatchUpInBackground(state.model_changes);
    const auto expired = [](const auto& pod) { return pod.second.expired; };
    if (std::ranges::any_of(state.pods, expired) && heartbeat_.steady()) Evict();

    const auto unserved = [](const auto& lease) { return !lease.second.serving; };
    Metrics().cluster_servers.Set(static_cast<double>(state.pods.size()));
    Metrics().unserved_worlds.Set(
        static_cast<double>(std::ranges::count_if(state.leases, unserved)));
  }

  // Tells other pods that they have worlds to claim, so that they need not wait for their next
  // round.
  void NotifyAssignees(const RoutingTable& routes,
                       const std::map<std::string, PodId>& assignments) const {
    std::map<PodId, std::shared_ptr<PodConnection>> assignees;
    for (const auto& [world, pod] : assignments) {
      if (pod != lease_table_.self()) assignees[pod] = routes.connections.at(pod);
    }
    SendToEach(assignees, PodServiceRequest(pod::NudgeRequest(), kNudgeSeconds),
               [](const PodAnswers&) {});
  }

  void Evict() {
    for (const std::string& address :
         lease_table_.EvictExpired().value_or(std::vector<std::string>())) {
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
  LeaseTable lease_table_;
  Heartbeat heartbeat_;
  WorldDirectory directory_;
  SharedModels models_;
  std::atomic<bool> woken_ = false;
  std::atomic<bool> open_ = false;
  std::atomic<bool> idle_ = true;  // Whether this pod had no worlds in the last round.

  // These belong to the strand.
  WorldSupervisor supervisor_;
  WallClock::time_point earliest_next_round_;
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

  ORRERY_ASSIGN_OR_RETURN(const ClusterState state, LeaseTable(database, options.lease).Read());
  return std::make_unique<ClusterMember>(std::move(database), worlds, models, options,
                                         std::move(tls), Authority::OfKey(key),
                                         state.model_changes);
}

}  // namespace orrery::server
