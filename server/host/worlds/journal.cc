#include "server/host/worlds/journal.h"

#include <absl/time/clock.h>

#include <algorithm>
#include <utility>

#include "server/host/worlds/entity_scan.h"
#include "server/host/worlds/world_errors.h"
#include "server/log/log.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// How often the journal stores changes that nobody waits for, and retries an entry that failed.
constexpr std::chrono::seconds kFlushPeriod(1);
// How many periods a world in which only the clock moves may go unstored.
constexpr int kMaxUnstoredPeriods = 5;

constexpr EntityId kMinReservedIds = 1 << 22;

absl::Status NotDurable(const absl::Status& cause) {
  if (absl::IsAborted(cause)) {
    return Unavailable("NOT_DURABLE",
                       "the world moved to another server before the change was known to be "
                       "stored. Retry it, with the same requestId if it is a batch");
  }
  return Unavailable("NOT_DURABLE",
                     "the change is in effect but not yet stored, because %s. Retry it, with the "
                     "same requestId if it is a batch",
                     cause.message());
}

void Answer(std::vector<Journal::Done>& waiters, const absl::Status& status) {
  for (Journal::Done& done : std::exchange(waiters, {})) done(status);
}

}  // namespace

Journal::Journal(std::string name, World& world, History& history, const WorldClock& clock,
                 const Receipts& receipts, WorldStrand& strand, Ownership& ownership)
    : name_(std::move(name)),
      world_(world),
      history_(history),
      clock_(clock),
      receipts_(receipts),
      strand_(strand),
      ownership_(ownership) {}

Journal::~Journal() {
  if (!failure_.ok()) {
    LogError("world %s ends with changes that are not stored", Quoted(name_));
  }
}

void Journal::StartNew(Archive& archive, uint64_t incarnation) {
  needs_first_entry_ = true;
  // The store has no ids of this world yet, so new ones need not wait for a reservation.
  world_.LimitIds(world_.last_id() + IdsToReserve());
  Start(archive, Archive::NewLog({name_, incarnation}));
}

void Journal::StartRestored(Archive& archive, std::shared_ptr<WorldLog> log) {
  tracker_ = ChangeTracker::OfStored(world_, /*with_avatars=*/history_.seconds() > 0);
  durable_revision_ = world_.revision();
  world_.LimitIds(world_.last_id());
  Start(archive, std::move(log));
}

absl::Status Journal::writable() const {
  if (!awaiting_erasure_.empty()) {
    return Unavailable("WORLD_BUSY", "world %s is being deleted", Quoted(name_));
  }
  if (failure_.ok()) return absl::OkStatus();
  return Unavailable(ReasonOf(failure_), "world %s takes no changes until its last are stored: %s",
                     Quoted(name_), failure_.message());
}

void Journal::Note(std::span<const EntityId> touched) {
  if (!started()) return;
  unwritten_ = true;
  tracker_.Note(touched);
}

void Journal::Note(const std::string& request_id, const Receipt& receipt) {
  if (started()) tracker_.Note(request_id, receipt);
}

void Journal::WhenDurable(Done done) {
  if (!failure_.ok()) return done(NotDurable(failure_));
  Flush([this, done = std::move(done)](const absl::Status& status) mutable {
    done(status.ok() || absl::IsNotFound(ended_) ? status : NotDurable(status));
  });
}

void Journal::Flush(Done done) {
  if (!started()) return done(absl::OkStatus());
  if (!ended_.ok()) return done(ended_);
  if (!unwritten_ && !in_flight_ && failure_.ok()) return done(absl::OkStatus());
  (unwritten_ ? awaiting_next_ : awaiting_sent_).push_back(std::move(done));
  due_ |= unwritten_ || !failure_.ok();
  SendNextRequest();
}

void Journal::Erase(Done done) {
  if (!started()) return done(absl::OkStatus());
  awaiting_erasure_.push_back(std::move(done));
  SendNextRequest();
}

void Journal::Close() {
  if (!started()) return;
  closed_ = unwritten_ = due_ = true;
  world_.LimitIds(world_.last_id());
  SendNextRequest();
}

void Journal::Start(Archive& archive, std::shared_ptr<WorldLog> log) {
  archive_ = &archive;
  log_ = std::move(log);
  history_.StartLogging();
  SchedulePeriodicFlush();
}

void Journal::SendNextRequest() {
  if (in_flight_ || !ended_.ok()) return;
  if (!awaiting_erasure_.empty()) return archive_->Delete(log_, BeginRequest(&Journal::OnErased));
  if (!due_) return;
  if (!failure_.ok()) return archive_->Retry(log_, BeginRequest(&Journal::OnCommitted));
  due_ = false;
  if (!std::exchange(unwritten_, false)) return;
  unstored_periods_ = 0;
  awaiting_sent_.swap(awaiting_next_);
  sent_ = CurrentHeader();
  std::optional<HistoryChanges> history = TakeHistory();
  const bool with_avatars = history.has_value();
  if (std::exchange(needs_first_entry_, false)) {
    in_flight_ = true;
    tracker_ = ChangeTracker::OfStored(world_, with_avatars);
    first_entry_.emplace(world_, sent_, std::move(history), receipts_);
    return ContinueFirstEntry();
  }
  Changes changes = tracker_.Take(world_, with_avatars);
  changes.history = std::move(history);
  changes.header = sent_;
  Append(std::move(changes));
}

void Journal::Append(Changes changes) {
  const ClockMap& map = clock_.map();
  changes.clock_segments = map.AddedSince(std::exchange(sent_clock_segments_, map.added()));
  archive_->Append(log_, std::move(changes), BeginRequest(&Journal::OnCommitted));
}

std::optional<HistoryChanges> Journal::TakeHistory() {
  std::optional<HistoryChunk> chunk = history_.TakeChunk();
  if (!chunk) return std::nullopt;
  return HistoryChanges{history_.seconds(), history_.oldest().revision, history_.UsedModels(),
                        *std::move(chunk)};
}

void Journal::ContinueFirstEntry() {
  if (!first_entry_->CopyMore(kEntitiesPerSlice)) {
    return strand_.Post([this] { ContinueFirstEntry(); });
  }
  tracker_.NoteTransient(first_entry_->transient());
  Append(first_entry_->TakeChanges());
  first_entry_.reset();
}

// Ids are given out before they are durable, so each entry reserves a range of future ids, which
// the world skips after a crash. The entry that Close writes reserves none.
WorldHeader Journal::CurrentHeader() const {
  return {.options = world_.options(),
          .tick = world_.tick(),
          .revision = world_.revision(),
          .paused = clock_.paused(),
          .pace = clock_.pace(),
          .highest_id = world_.last_id() + (closed_ ? 0 : IdsToReserve()),
          .lighting = world_.lighting(),
          .utc = absl::Now()};
}

Archive::Done Journal::BeginRequest(void (Journal::*handler)(const absl::Status&)) {
  in_flight_ = true;
  return [this, handler, hold = strand_.Hold()](absl::Status status) {
    strand_.Post([this, handler, status = std::move(status)] {
      in_flight_ = false;
      (this->*handler)(status);
      SendNextRequest();
    });
  };
}

void Journal::OnCommitted(const absl::Status& status) {
  if (absl::IsAborted(status)) return OnSuperseded(status);
  SetFailure(status);
  if (status.ok()) {
    durable_revision_ = sent_.revision;
    if (!closed_) world_.LimitIds(sent_.highest_id);
    return Answer(awaiting_sent_, status);
  }
  due_ = false;
  Answer(awaiting_sent_, status);
  Answer(awaiting_next_, status);
}

void Journal::OnSuperseded(const absl::Status& status) {
  End(status);
  ownership_.MarkLost();
  Answer(awaiting_sent_, status);
  Answer(awaiting_next_, status);
  Answer(awaiting_erasure_, WorldMoved(name_));
}

void Journal::OnErased(const absl::Status& status) {
  if (absl::IsAborted(status)) return OnSuperseded(status);
  if (status.ok()) End(WorldDeleted(name_));
  Answer(awaiting_erasure_, status);
  // These callers had no unwritten changes. They waited only for the erasure to end.
  if (failure_.ok()) Answer(awaiting_sent_, absl::OkStatus());
  if (status.ok()) Answer(awaiting_next_, ended_);
}

void Journal::End(const absl::Status& why) {
  ended_ = why;
  failure_ = absl::OkStatus();
  counted_as_unwritable_.reset();
}

void Journal::SetFailure(const absl::Status& status) {
  if (status.ok() && !failure_.ok()) {
    LogInfo("world %s is stored again, and takes changes", Quoted(name_));
    counted_as_unwritable_.reset();
  } else if (!status.ok() && failure_.ok()) {
    LogError("world %s cannot be stored, and refuses changes: %s", Quoted(name_), status.message());
    counted_as_unwritable_.emplace(Metrics().unwritable_worlds);
  }
  failure_ = status;
}

void Journal::SchedulePeriodicFlush() {
  strand_.PostAfter(kFlushPeriod, [this] { FlushPeriodically(); });
}

void Journal::FlushPeriodically() {
  if (world_.tick() != sent_.tick && ++unstored_periods_ >= kMaxUnstoredPeriods) unwritten_ = true;
  due_ = true;
  SendNextRequest();
  SchedulePeriodicFlush();
}

EntityId Journal::IdsToReserve() const {
  return std::max<EntityId>(kMinReservedIds, 2 * world_.options().limits.max_entities);
}

}  // namespace orrery::server
