#include "server/host/worlds/world_host.h"

#include <algorithm>
#include <future>
#include <random>
#include <utility>
#include <variant>
#include <vector>

#include "server/host/common/utc.h"
#include "server/host/models/model_library.h"
#include "server/host/worlds/entity_scan.h"
#include "server/host/worlds/journal.h"
#include "server/host/worlds/retries.h"
#include "server/host/worlds/world_errors.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"
#include "sim/nav/navigator.h"

namespace orrery::server {
namespace {

// How long Step keeps the strand before it lets other tasks run.
constexpr std::chrono::milliseconds kStepSlice(5);

// Not zero, and small enough for a JavaScript number.
uint64_t NewIncarnation() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>(1, uint64_t{1} << 53)(source);
}

bool IsNavigate(const Command& command) { return std::holds_alternative<Navigate>(command); }

}  // namespace

WorldHost::WorldHost(std::string name, std::unique_ptr<Simulation> simulation,
                     std::unique_ptr<Strand> strand, const HistoryLimits& history_limits)
    : name_(std::move(name)),
      incarnation_(NewIncarnation()),
      strand_(std::move(strand), {.owner = [this] { return shared_from_this(); },
                                  .before = [this] { CloseIfNotOwned(); },
                                  .after =
                                      [this] {
                                        CloseIfNotOwned();
                                        watchers_.Refresh();
                                      }}),
      simulation_(std::move(simulation)),
      history_(simulation_->world(), history_limits),
      clock_(world().options().tick_hz),
      journal_(std::make_unique<Journal>(name_, simulation_->world(), history_, clock_, receipts_,
                                         strand_, ownership_)),
      summary_{.name = name_, .incarnation = incarnation_, .options = world().options()} {
  UpdateSummary();
}

WorldHost::~WorldHost() = default;

void WorldHost::StartAt(uint64_t tick) {
  // Restore can fail only because of entities, and this state has none.
  simulation_->world().Restore({.tick = tick}).IgnoreError();
  clock_.MarkUtc(tick);
  UpdateSummary();
}

absl::Status WorldHost::Resume(Archive& archive, StoredWorld stored,
                               std::shared_ptr<const LeaseTerm> lease_term) {
  ownership_.LimitTo(std::move(lease_term));
  ORRERY_RETURN_IF_ERROR(simulation_->world().Restore(std::move(stored.state)));
  history_.Resume(std::move(stored.history));
  receipts_ = std::move(stored.receipts);
  clock_.RestoreMap(std::move(stored.clock_map));
  clock_.MarkUtc(world().tick());
  Post([this, &archive, log = std::move(stored.log), replacements = std::move(stored.replacements),
        clock = ClockPatch{stored.paused, stored.pace}] {
    if (closed()) return;
    journal_->StartRestored(archive, log);
    for (const ModelRef& model : replacements) Rebind(model);
    DespawnStoredAvatars();
    SetClock(clock);
    UpdateSummary();
  });
  return absl::OkStatus();
}

// Their sessions ended with the last server. They were stored for the sake of the history.
void WorldHost::DespawnStoredAvatars() {
  std::vector<Command> despawns;
  for (const auto& [id, slot] : world().entities().by_id()) {
    if (world().entity(slot).transient) despawns.emplace_back(Despawn{id, /*if_present=*/true});
  }
  for (const Command& despawn : despawns) Apply({&despawn, 1}).IgnoreError();
}

void WorldHost::SetAside(const absl::Status& why) {
  closed_ = why;
  summary_.stored = true;
  summary_.load_error = std::string(why.message());
}

absl::Status WorldHost::Await(absl::AnyInvocable<void(Done)> start) {
  std::promise<absl::Status> promise;
  std::future<absl::Status> outcome = promise.get_future();
  Post([start = std::move(start), promise = std::move(promise)]() mutable {
    start([promise = std::move(promise)](absl::Status status) mutable {
      promise.set_value(std::move(status));
    });
  });
  return outcome.get();
}

WorldSummary WorldHost::Summary() const {
  const std::lock_guard lock(summary_mutex_);
  WorldSummary summary = summary_;
  if (stored_log_) summary.stored_history_bytes = Archive::HistoryBytes(*stored_log_);
  return summary;
}

absl::StatusOr<double> WorldHost::TimeAtUtc(std::string_view field, absl::Time utc) const {
  if (const std::optional<double> time = clock_map().TimeAt(utc)) return *time;
  return OutOfRange("OUT_OF_HISTORY",
                    "%s is %s, but the clock of world %s is known only from %s on", field,
                    UtcText(utc), Quoted(name_), UtcText(clock_map().segments()[0].utc));
}

absl::StatusOr<Receipt> WorldHost::Apply(std::span<const Command> commands,
                                         const std::string& request_id) {
  return ApplyOnce(receipts_, request_id, [&]() -> absl::StatusOr<Receipt> {
    ORRERY_ASSIGN_OR_RETURN(Applied applied, simulation_->Apply(commands));
    Receipt receipt{world().revision(), world().tick(), world().time(), std::move(applied.spawned)};
    if (!request_id.empty()) journal_->Note(request_id, receipt);
    OnChanged(applied.touched);
    // Planning starts now so that the next tick finds the route ready. If it started in that tick,
    // a goal that changes in every tick would always replace the route before it is walked.
    if (!paused() && std::ranges::any_of(commands, IsNavigate)) simulation_->navigator().Prepare();
    return receipt;
  });
}

void WorldHost::Rebind(const ModelRef& model, Task done) {
  KeepDownloadable(model->name);
  if (history_.OnModelReplaced(model)) journal_->Note({});
  const auto users = std::make_shared<std::vector<EntityId>>();
  const auto rebind = [this, model, users] {
    const std::vector<EntityId> touched = simulation_->world().Rebind(model, *users);
    users->clear();
    if (!touched.empty()) OnChanged(touched);
  };
  const auto collect = [this, model, users](Slot slot) {
    const Entity& entity = world().entity(slot);
    if (entity.model && entity.model->name == model->name) users->push_back(entity.id);
    return true;
  };
  const auto between_slices = [users, rebind] {
    if (users->size() >= kEntitiesPerSlice) rebind();
    return false;
  };
  auto finish = [rebind, done = std::move(done)]() mutable {
    rebind();
    done();
  };
  StartScan(*this, {.visit = collect, .done = std::move(finish), .should_stop = between_slices});
}

void WorldHost::PreserveModel(const std::string& name) {
  KeepDownloadable(name);
  if (history_.PreserveModel(name)) journal_->Note({});
}

void WorldHost::KeepDownloadable(const std::string& model_name) const {
  for (const ModelRef& used : history_.UsedModels()) {
    if (used->name == model_name) simulation_->models().earlier_revisions().Add(used);
  }
}

void WorldHost::SetHistorySeconds(std::optional<double> seconds) {
  if (closed() || !seconds || *seconds == history_.seconds()) return;
  history_.SetSeconds(*seconds);
  OnChanged();
}

std::shared_ptr<const nav::NavMesh> WorldHost::NavigationMesh() {
  return simulation_->navigator().Mesh();
}

bool WorldHost::HasGround() { return simulation_->navigator().Mesh()->has_solids(); }

glm::dvec3 WorldHost::Walk(const glm::dvec3& from, const glm::dvec3& to) {
  return simulation_->navigator().Walk(from, to);
}

void WorldHost::SetClock(const ClockPatch& patch) {
  if (closed() || !clock_.Set(patch, world().tick(), WallClock::now())) return;
  clock_.MarkUtc(world().tick());
  if (!paused()) ScheduleNextTick();
  OnChanged();
}

void WorldHost::Step(uint64_t ticks, Done done, Requester requester) {
  // WORLD_MOVED would invite a retry, but some of the ticks may already have been taken.
  if (IsWorldMoved(status())) {
    return done(Unavailable("STEP_INTERRUPTED", "world %s moved to another server during the step",
                            Quoted(name_)));
  }
  if (closed()) return done(status());
  if (!paused()) {
    return done(FailedPrecondition(
        "WORLD_RUNNING", "world %s is running; pause it with SetClock first", Quoted(name_)));
  }
  if (requester.has_gone()) {
    clock_.MarkUtc(world().tick());
    OnChanged();  // The ticks that were taken are stored and published like any others.
    return done(absl::CancelledError());
  }
  const WallClock::time_point slice_end = WallClock::now() + kStepSlice;
  nav::Navigator& navigator = simulation_->navigator();
  for (; ticks > 0 && WallClock::now() < slice_end && navigator.Prepare(); --ticks) Advance(1);
  if (ticks > 0) {
    UpdateSummary();
    Task rest = [this, ticks, done = std::move(done), requester = std::move(requester)]() mutable {
      Step(ticks, std::move(done), std::move(requester));
    };
    return navigator.WhenPrepared(
        [this, hold = strand_.Hold(), rest = std::move(rest)]() mutable { Post(std::move(rest)); });
  }
  clock_.MarkUtc(world().tick());
  OnChanged();
  done(absl::OkStatus());
}

void WorldHost::StartStoring(Archive& archive) {
  if (closed()) return;
  journal_->StartNew(archive, incarnation_);
  UpdateSummary();
}

void WorldHost::Delete(Done done) {
  if (closed()) return done(status());
  journal_->Erase([this, done = std::move(done)](const absl::Status& status) mutable {
    if (status.ok()) Close(WorldDeleted(name_));
    done(status);
  });
}

void WorldHost::Close(const absl::Status& why) {
  if (closed()) return;
  closed_ = why;
  if (IsWorldMoved(why)) ownership_.MarkLost();
  strand_.StopTimers();
  simulation_->navigator().Cancel();
  watchers_.NotifyClosed(why);
  journal_->Close();
}

void WorldHost::Watch(std::shared_ptr<WorldWatcher> watcher) {
  if (closed()) return watcher->OnWorldClosed(status());
  watchers_.Add(std::move(watcher));
}

void WorldHost::RequestPublish() {
  if (!paused() || std::exchange(publish_requested_, true)) return;
  Post([this] {
    publish_requested_ = false;
    Publish();
  });
}

void WorldHost::CloseIfNotOwned() {
  if (!closed() && !IsOwned()) Close(WorldMoved(name_));
}

void WorldHost::ScheduleNextTick() {
  strand_.ScheduleTick(clock_.NextTickTime(world().tick()), [this] { Tick(); });
}

void WorldHost::Tick() {
  if (paused() || closed()) return;
  if (const uint64_t ticks = clock_.TakeDueTicks(world().tick(), WallClock::now()); ticks > 0) {
    const Timed timed(Metrics().tick_seconds);
    Advance(ticks);
    UpdateSummary();
    Publish();
  }
  if (clock_.HasLeftMap(world().tick())) clock_.MarkUtc(world().tick());
  ScheduleNextTick();
}

// What systems change is stored as a writeBehind batch is.
void WorldHost::Advance(uint64_t ticks) {
  const std::vector<EntityId> touched = simulation_->Advance(ticks, /*stepped=*/paused());
  if (!touched.empty()) journal_->Note(touched);
}

void WorldHost::OnChanged(std::span<const EntityId> touched) {
  journal_->Note(touched);
  UpdateSummary();
  RequestPublish();
}

void WorldHost::UpdateSummary() {
  const std::lock_guard lock(summary_mutex_);
  summary_.tick = world().tick();
  summary_.time = world().time();
  summary_.revision = world().revision();
  summary_.entity_count = world().entities().size();
  summary_.moving_count = world().moving_count();
  summary_.skipped_ticks = clock_.skipped_ticks();
  summary_.paused = clock_.paused();
  summary_.pace = clock_.pace();
  summary_.lighting = world().lighting();
  summary_.history_seconds = history_.seconds();
  summary_.oldest = history_.oldest();
  summary_.history_bytes = history_.bytes();
  summary_.stored = journal_->started();
  stored_log_ = journal_->log();
}

void WorldHost::Publish() {
  const Timed timed(Metrics().publish_seconds);
  watchers_.NotifyChanged(*this);
}

}  // namespace orrery::server
