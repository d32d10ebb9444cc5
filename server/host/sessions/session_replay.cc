#include "server/host/sessions/session_replay.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "server/host/worlds/world_host.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// A replay sends as many updates as its world has ticks at the pace 1, within these bounds.
constexpr double kSlowestReplayHz = 10;
constexpr double kFastestReplayHz = 60;
constexpr size_t kEntitiesNeverDropped = 256;

// Whether its own audience or an ancestor's kept an entity from a player at a revision.
bool WasHiddenFrom(const Clearance& clearance, const History& history, EntityId id,
                   uint64_t revision) {
  while (id != 0) {
    const std::optional<PastEntity> past = history.EntityAt(id, revision);
    if (!past) return false;
    if (!clearance.IsIn(past->member.entity.traits->audience)) return true;
    id = past->member.parent_id;
  }
  return false;
}

}  // namespace

SessionReplay::SessionReplay(WorldHost& host, Session& session, ReplayClock& clock,
                             size_t max_entities)
    : host_(host),
      session_(session),
      clock_(clock),
      max_entities_(max_entities),
      past_(host.history()),
      events_(host.history(), clock.moment().time) {}

void SessionReplay::Start() {
  session_.StartReplay();
  clock_.Stop();
  PlayPeriodically();
}

void SessionReplay::PlayPeriodically() {
  if (const absl::Status status = Play(); !status.ok()) return session_.writer()->Close(status);
  const double hz = std::clamp(host_.world().options().tick_hz, kSlowestReplayHz, kFastestReplayHz);
  const std::chrono::duration<double> period(1 / hz);
  host_.PostAfter(std::chrono::duration_cast<WallClock::duration>(period),
                  [weak = weak_from_this()] {
                    if (const auto replay = weak.lock()) replay->PlayPeriodically();
                  });
}

absl::Status SessionReplay::Play() {
  const double now = WallSeconds();
  clock_.Advance(now);
  if (std::exchange(announced_, clock_.moment()) != clock_.moment()) host_.RequestPublish();
  if (!session_.CanSend() || !session_.HasBudgetAt(now)) return absl::OkStatus();

  ORRERY_RETURN_IF_ERROR(past_.Seek(clock_.moment()));
  DropWhatHasLeft();
  ORRERY_RETURN_IF_ERROR(LoadView());
  PlayEvents();
  const PublishContext context{
      .world = past_.world(),
      .incarnation = host_.incarnation(),
      .pace = clock_.PaceBeside(host_.paused() ? 0 : host_.pace()),
      .wall_seconds = now,
      .replayed = {{past_.moment().revision, host_.world().events().end() - 1}}};
  const std::array sessions{&session_};
  Session::Publish(context, cache_, sessions);
  Session::TrimCache(cache_, sessions);
  return absl::OkStatus();
}

// A member stays, or the client would be told that it has despawned.
void SessionReplay::DropWhatHasLeft() {
  const EntityTable& entities = past_.world().entities();
  if (entities.size() <= drop_at_) return;
  const std::vector<EntityId> members = session_.MemberIds();
  past_.Retain([&](Slot slot) { return std::ranges::binary_search(members, entities[slot].id); });
  drop_at_ = 0;
}

absl::Status SessionReplay::LoadView() {
  const View& view = session_.replicator().interest().view();
  if (const EntityId avatar = session_.identity().avatar_id; avatar != 0) {
    past_.Include({&avatar, 1});
  }
  if (!view.follow.empty()) past_.Include(view.follow);
  for (const std::string& name : view.include) past_.Include(name);
  past_.IncludeAlwaysVisible();

  if (const std::optional<Region> region = session_.SearchRegionIn(past_.world())) {
    const std::optional<std::vector<EntityId>> ids =
        host_.history().Candidates(past_.moment(), *region, max_entities_);
    if (!ids || ids->size() > max_entities_) {
      return FailedPrecondition("VIEW_TOO_LARGE",
                                "more than %d entities are near the replay's view; make the view "
                                "smaller, or raise --max-replay-entities",
                                max_entities_);
    }
    past_.IncludeIf(*ids,
                    [&](const PastEntity& entity) { return past_.MayTouch(entity, *region); });
  }
  if (drop_at_ == 0) drop_at_ = 2 * past_.world().entities().size() + kEntitiesNeverDropped;
  return absl::OkStatus();
}

// The members include those that have just despawned, and the past world those about to enter.
void SessionReplay::PlayEvents() {
  std::vector<EntityId> ids = session_.MemberIds();
  const auto members = std::ssize(ids);
  for (const auto& [id, slot] : past_.world().entities().by_id()) ids.push_back(id);
  std::ranges::inplace_merge(ids, ids.begin() + members);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  events_.Play(past_, ids, session_.replicator().options().WantsMarkers(),
               [this](const Event& event) { return WasPermitted(event); });
}

// An update filters its events by what a player sees at its own moment, which in a fast replay is
// seconds after theirs.
bool SessionReplay::WasPermitted(const Event& event) const {
  const std::optional<Clearance>& clearance = session_.clearance();
  if (!clearance) return true;
  const History& history = past_.history();
  const absl::StatusOr<Moment> then = history.AtTime(event.time);
  return then.ok() && then->revision >= history.FirstRevisionOf(session_.identity().avatar_id) &&
         !WasHiddenFrom(*clearance, history, event.entity_id, then->revision) &&
         !WasHiddenFrom(*clearance, history, event.other_id, then->revision);
}

}  // namespace orrery::server
