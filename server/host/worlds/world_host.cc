#include "server/host/worlds/world_host.h"

#include <malloc.h>

#include <future>
#include <random>

#include "server/host/models/model_library.h"
#include "server/host/worlds/journal.h"
#include "server/host/worlds/tenure.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"
#include "sim/collision/contacts.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

using std::chrono::milliseconds;

// How long Step keeps the strand before it lets other tasks run.
constexpr milliseconds kStepSlice(5);

// A batch that spawns this many has outgrown the world's arrays, and left the old ones behind.
constexpr uint64_t kManySpawns = 10'000;

// Not zero, and small enough for a JavaScript number.
uint64_t NewIncarnation() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>(1, uint64_t{1} << 53)(source);
}

}  // namespace

absl::Status WorldDeleted(std::string_view name) {
  return NotFound("WORLD_DELETED", "world %s was deleted", Quoted(name));
}

absl::Status ClockPatch::Validate() const {
  return CheckRange("pace", pace.value_or(1), 0.001, 1000);
}

WorldHost::WorldHost(std::string name, const WorldOptions& options,
                     std::unique_ptr<Contacts> contacts, std::unique_ptr<Strand> strand,
                     Workers& workers, const ModelLibrary& models)
    : name_(std::move(name)),
      incarnation_(NewIncarnation()),
      strand_(std::move(strand)),
      models_(models),
      world_(options, workers),
      contacts_(std::move(contacts)),
      summary_{.name = name_, .incarnation = incarnation_, .options = options} {
  Summarize();
}

WorldHost::~WorldHost() = default;

void WorldHost::StartAt(uint64_t tick) {
  world_.Restore({.tick = tick}).IgnoreError();  // Only entities can be wrong.
  Summarize();
}

absl::Status WorldHost::Resume(Archive& archive, StoredWorld stored,
                               std::shared_ptr<const Tenure> tenure) {
  tenure_ = std::move(tenure);
  ORRERY_RETURN_IF_ERROR(world_.Restore(std::move(stored.state)));
  receipts_ = std::move(stored.receipts);
  Post([this, &archive, log = std::move(stored.log),
        clock = ClockPatch{stored.paused, stored.pace}] {
    if (closed()) return;
    journal_ = std::make_unique<Journal>(*this, world_, *strand_, archive, log,
                                         ChangeTracker::OfStored(world_), world_.revision());
    SetClock(clock);
    Summarize();
  });
  return absl::OkStatus();
}

void WorldHost::SetAside(const absl::Status& why) {
  closed_ = why;
  summary_.stored = true;
  summary_.load_error = std::string(why.message());
}

void WorldHost::Post(Task task) {
  ++backlog_;
  strand_->Post([self = shared_from_this(), task = std::move(task)]() mutable {
    --self->backlog_;
    self->Run([&] { task(); });
  });
}

void WorldHost::PostAfter(WallClock::duration delay, Task task) {
  Post([this, time = WallClock::now() + delay, task = std::move(task)]() mutable {
    if (closed()) return;
    strand_->PostAt(time, [self = shared_from_this(), task = std::move(task)]() mutable {
      self->Run([&] {
        if (!self->closed()) task();
      });
    });
  });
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
  return summary_;
}

bool WorldHost::departed() const { return moved_ || (tenure_ && !tenure_->Holds()); }

absl::StatusOr<Receipt> WorldHost::Apply(std::span<const Command> commands,
                                         const std::string& request_id, Receipts* own) {
  if (request_id.size() > Receipts::kMaxIdBytes) {
    return InvalidArgument("INVALID_REQUEST_ID", "requestId has %d bytes; the most is %d",
                           request_id.size(), Receipts::kMaxIdBytes);
  }
  Receipts& receipts = own != nullptr ? *own : receipts_;
  if (const Receipt* const earlier = receipts.Find(request_id)) return *earlier;

  const Timed timed(Metrics().apply_seconds);
  const auto find_model = [&](std::string_view name) { return models_.Find(name); };
  const EntityId last_id = world_.last_id();
  ORRERY_ASSIGN_OR_RETURN(Applied applied, world_.Apply(commands, find_model));
  Metrics().commands.Increment(static_cast<double>(commands.size()));
  Receipt receipt{world_.revision(), world_.tick(), world_.time(), std::move(applied.spawned)};
  if (!request_id.empty()) {
    receipts.Add(request_id, receipt);
    if (journal_ && own == nullptr) journal_->Note(request_id, receipt);
  }
  Changed(std::exchange(applied.touched, {}));
  if (world_.last_id() - last_id >= kManySpawns) malloc_trim(0);
  return receipt;
}

void WorldHost::Rebind(const ModelRef& model) {
  if (const std::vector<EntityId> touched = world_.Rebind(model); !touched.empty())
    Changed(touched);
}

void WorldHost::SetClock(const ClockPatch& patch) {
  const bool paused = patch.paused.value_or(paused_);
  const double pace = patch.pace.value_or(pace_);
  if (closed() || (paused == paused_ && pace == pace_)) return;
  const WallClock::time_point now = WallClock::now();
  const double position = paused_ ? static_cast<double>(world_.tick()) : schedule_.PositionAt(now);
  schedule_ = {position, now, world_.options().tick_hz * pace};
  paused_ = paused;
  pace_ = pace;
  if (!paused_) AwaitTick();
  Changed();
}

void WorldHost::Step(uint64_t ticks, Done done) {
  // Some of the ticks may have been taken, so this call must not simply be made again.
  if (moved_) {
    return done(Unavailable("STEP_INTERRUPTED", "world %s moved to another server during the step",
                            Quoted(name_)));
  }
  if (closed()) return done(status());
  if (!paused_) {
    return done(FailedPrecondition(
        "WORLD_RUNNING", "world %s is running; pause it with SetClock first", Quoted(name_)));
  }
  const WallClock::time_point slice_end = WallClock::now() + kStepSlice;
  for (; ticks > 0 && WallClock::now() < slice_end; --ticks) Advance(1);
  if (ticks > 0) {
    Summarize();
    return Post([this, ticks, done = std::move(done)]() mutable { Step(ticks, std::move(done)); });
  }
  Changed();
  done(absl::OkStatus());
}

void WorldHost::StartStoring(Archive& archive) {
  if (closed()) return;
  journal_ = std::make_unique<Journal>(*this, world_, *strand_, archive,
                                       Archive::NewLog({name_, incarnation_}),
                                       ChangeTracker::OfNew(world_, receipts_), 0);
  Summarize();
}

absl::Status WorldHost::writable() const { return journal_ ? journal_->writable() : status(); }

void WorldHost::WhenDurable(Done done) {
  if (journal_) return journal_->WhenDurable(std::move(done));
  done(absl::OkStatus());
}

void WorldHost::Flush(Done done) {
  if (journal_) return journal_->Flush(std::move(done));
  done(absl::OkStatus());
}

uint64_t WorldHost::durable_revision() const { return journal_ ? journal_->durable_revision() : 0; }

void WorldHost::Delete(Done done) {
  if (closed()) return done(status());
  auto close = [this, done = std::move(done)](const absl::Status& status) mutable {
    if (status.ok()) Close(WorldDeleted(name_));
    done(status);
  };
  if (journal_) return journal_->Erase(std::move(close));
  close(absl::OkStatus());
}

void WorldHost::Watch(std::shared_ptr<WorldWatcher> watcher) {
  if (closed()) return watcher->OnWorldClosed(status());
  watchers_.push_back(std::move(watcher));
}

void WorldHost::Unwatch(const WorldWatcher* watcher) {
  const auto found = std::ranges::find(watchers_, watcher, &std::shared_ptr<WorldWatcher>::get);
  if (found == watchers_.end()) return;
  // It may be the caller, so it is let go of later.
  Post([this, leaving = std::move(*found)] { std::erase(watchers_, nullptr); });
}

void WorldHost::RequestPublish() {
  if (!paused_ || std::exchange(publish_requested_, true)) return;
  Post([this] {
    publish_requested_ = false;
    Publish();
  });
}

void WorldHost::Close(const absl::Status& why) {
  if (closed()) return;
  closed_ = why;
  moved_ = IsWorldMoved(why);
  strand_->CancelTimers();
  for (const auto& watcher : std::exchange(watchers_, {})) {
    if (watcher) watcher->OnWorldClosed(why);
  }
  if (journal_) journal_->Close();
}

void WorldHost::Run(absl::FunctionRef<void()> task) {
  const WallClock::time_point start = WallClock::now();
  if (!closed() && departed()) Close(WorldMoved(name_));
  task();
  watched_ = std::ranges::any_of(
      watchers_, [](const auto& watcher) { return watcher && watcher->has_audience(); });
  busy_time_ += (WallClock::now() - start).count();
}

void WorldHost::AwaitTick() {
  strand_->SetAlarm(schedule_.TimeOf(world_.tick() + 1),
                    [self = shared_from_this()] { self->Run([&] { self->RunDueTick(); }); });
}

void WorldHost::RunDueTick() {
  if (paused_ || closed()) return;
  // Ticks that came due while the last one ran late are passed over in one stride, never queued.
  if (const uint64_t due = schedule_.TickAt(WallClock::now()); due > world_.tick()) {
    const Timed timed(Metrics().tick_seconds);
    skipped_ticks_ += due - world_.tick() - 1;
    Advance(due - world_.tick());
    Summarize();
    Publish();
  }
  AwaitTick();
}

void WorldHost::Advance(uint64_t ticks) {
  {
    const Timed timed(Metrics().motion_seconds);
    world_.Advance(ticks);
  }
  const Timed timed(Metrics().contact_seconds);
  const absl::Status status = contacts_->Update(world_);
  if (std::exchange(contacts_ok_, status.ok()) && !status.ok()) {
    LogWarning("world %s: %s", Quoted(name_), status.message());
  }
}

void WorldHost::Changed(std::span<const EntityId> touched) {
  if (journal_) journal_->Note(touched);
  Summarize();
  RequestPublish();
}

void WorldHost::Summarize() {
  const std::lock_guard lock(summary_mutex_);
  summary_.tick = world_.tick();
  summary_.time = world_.time();
  summary_.revision = world_.revision();
  summary_.entity_count = world_.entities().size();
  summary_.moving_count = world_.moving_count();
  summary_.skipped_ticks = skipped_ticks_;
  summary_.paused = paused_;
  summary_.pace = pace_;
  summary_.lighting = world_.lighting();
  summary_.stored = journal_ != nullptr;
}

void WorldHost::Publish() {
  const Timed timed(Metrics().publish_seconds);
  // NOLINTNEXTLINE(modernize-loop-convert): a watcher may add another.
  for (size_t i = 0; i < watchers_.size(); ++i) {
    if (watchers_[i]) watchers_[i]->OnWorldChanged(*this);
  }
}

}  // namespace orrery::server
