#include "server/host/worlds/journal.h"

#include <algorithm>

#include "server/host/worlds/tenure.h"
#include "server/host/worlds/world_host.h"
#include "server/log/log.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// Each round stores what nobody waits for, and tries again what has failed.
constexpr std::chrono::seconds kRound(1);
// How many rounds a world in which only the clock moves may go unstored.
constexpr int kMaxQuietRounds = 5;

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

Journal::Journal(WorldHost& host, World& world, Strand& strand, Archive& archive,
                 std::shared_ptr<WorldLog> log, ChangeTracker tracker, uint64_t durable_revision)
    : host_(host),
      world_(world),
      strand_(strand),
      archive_(archive),
      log_(std::move(log)),
      tracker_(std::move(tracker)),
      durable_revision_(durable_revision) {
  // No id can clash with a stored one before there is any.
  world_.LimitIds(world_.last_id() + (durable_revision == 0 ? IdsToReserve() : 0));
  AwaitRound();
}

Journal::~Journal() {
  if (!failure_.ok()) {
    LogError("world %s ends with changes that are not stored", Quoted(host_.name()));
  }
}

absl::Status Journal::writable() const {
  if (!awaiting_erasure_.empty()) {
    return Unavailable("WORLD_BUSY", "world %s is being deleted", Quoted(host_.name()));
  }
  if (failure_.ok()) return absl::OkStatus();
  return Unavailable(ReasonOf(failure_), "world %s takes no changes until its last are stored: %s",
                     Quoted(host_.name()), failure_.message());
}

void Journal::WhenDurable(Done done) {
  if (!failure_.ok()) return done(NotDurable(failure_));
  Flush([this, done = std::move(done)](const absl::Status& status) mutable {
    done(status.ok() || absl::IsNotFound(ended_) ? status : NotDurable(status));
  });
}

void Journal::Flush(Done done) {
  if (!ended_.ok()) return done(ended_);
  if (!unwritten_ && !busy_ && failure_.ok()) return done(absl::OkStatus());
  (unwritten_ ? awaiting_next_ : awaiting_sent_).push_back(std::move(done));
  due_ |= unwritten_ || !failure_.ok();
  Proceed();
}

void Journal::Erase(Done done) {
  awaiting_erasure_.push_back(std::move(done));
  Proceed();
}

void Journal::Close() {
  closed_ = unwritten_ = due_ = true;
  world_.LimitIds(world_.last_id());
  Proceed();
}

void Journal::Proceed() {
  if (busy_ || !ended_.ok()) return;
  if (!awaiting_erasure_.empty()) return archive_.Delete(log_, Await(&Journal::OnErased));
  if (!due_) return;
  if (!failure_.ok()) return archive_.Retry(log_, Await(&Journal::OnCommitted));
  due_ = false;
  if (!std::exchange(unwritten_, false)) return;
  quiet_rounds_ = 0;
  awaiting_sent_.swap(awaiting_next_);
  archive_.Append(log_, TakeChanges(), Await(&Journal::OnCommitted));
}

// Ids are given out before they are durable, so each entry reserves many ahead, which a crash then
// skips. The last entry gives them back.
Changes Journal::TakeChanges() {
  sent_ = {.tick_hz = world_.options().tick_hz,
           .octree = world_.options().octree,
           .tick = world_.tick(),
           .revision = world_.revision(),
           .paused = host_.paused(),
           .pace = host_.pace(),
           .highest_id = world_.last_id() + (closed_ ? 0 : IdsToReserve()),
           .lighting = world_.lighting()};
  Changes changes = tracker_.Take(world_);
  changes.header = sent_;
  return changes;
}

Archive::Done Journal::Await(void (Journal::*handler)(const absl::Status&)) {
  busy_ = true;
  return
      [this, handler, host = host_.shared_from_this(), hold = strand_.Hold()](absl::Status status) {
        host->Post([this, handler, status = std::move(status)] {
          busy_ = false;
          (this->*handler)(status);
          Proceed();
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
  host_.Close(WorldMoved(host_.name()));
  Answer(awaiting_sent_, status);
  Answer(awaiting_next_, status);
  Answer(awaiting_erasure_, WorldMoved(host_.name()));
}

void Journal::OnErased(const absl::Status& status) {
  if (absl::IsAborted(status)) return OnSuperseded(status);
  if (status.ok()) End(WorldDeleted(host_.name()));
  Answer(awaiting_erasure_, status);
  // Nothing else was unwritten when these came.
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
    LogInfo("world %s is stored again, and takes changes", Quoted(host_.name()));
    counted_as_unwritable_.reset();
  } else if (!status.ok() && failure_.ok()) {
    LogError("world %s cannot be stored, and refuses changes: %s", Quoted(host_.name()),
             status.message());
    counted_as_unwritable_.emplace(Metrics().unwritable_worlds);
  }
  failure_ = status;
}

void Journal::AwaitRound() {
  host_.PostAfter(kRound, [this] { OnRound(); });
}

void Journal::OnRound() {
  if (world_.tick() != sent_.tick && ++quiet_rounds_ >= kMaxQuietRounds) unwritten_ = true;
  due_ = true;
  Proceed();
  AwaitRound();
}

EntityId Journal::IdsToReserve() const {
  return std::max<EntityId>(kMinReservedIds, 2 * world_.options().limits.max_entities);
}

}  // namespace orrery::server
