#include "server/host/sessions/session.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "server/metrics/metrics.h"
#include "sim/base/error.h"
#include "sim/world/entities/hierarchy.h"

namespace orrery::server {
namespace {

// With `left` and `events` on top, an update stays under the 4 MiB that a gRPC client takes by
// default.
constexpr size_t kMaxUpdateBytes = 2 << 20;
// This applies in a running world, so that a large initial state does not make the next tick late.
constexpr size_t kMaxDescriptionsPerTick = 4096;
// Sessions that one thread takes at a time.
constexpr size_t kSessionGrain = 4;

}  // namespace

double WallSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Session::Publish(const PublishContext& context, SharedUpdateCache& cache,
                      std::span<Session* const> sessions) {
  thread_local std::vector<Session*> of_this_thread;
  std::vector<Session*>& due = of_this_thread;
  due.clear();
  for (Session* session : sessions) {
    if (!session->IsOwedUpdate(context) || !session->CanSend()) continue;
    if (session->HasBudgetAt(context.wall_seconds)) due.push_back(session);
  }
  if (due.empty()) return;

  const auto for_each_due = [&](auto work) {
    context.world.workers().ForEachRange(due.size(), kSessionGrain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) work(*due[i]);
    });
  };
  cache.BeginRound(context.world);
  for_each_due([&](Session& session) { session.sender().PlanSurvey(context.world); });
  for (const Session* session : due) session->replicator().DeclareSurvey(context.world, cache);
  cache.transforms().Resolve(context.world);
  for_each_due([&](Session& session) { session.sender().Prepare(context.world, cache); });
  for (const Session* session : due) session->replicator().Declare(cache);
  cache.Refresh(context.world);
  for_each_due([&](Session& session) { session.WriteUpdate(context, cache); });
  // Sending comes last, because each send wakes gRPC's threads, which would compete for the cores.
  std::erase_if(due, [](const Session* session) { return !session->update_; });
  for_each_due([](Session& session) { session.SendUpdate(); });
}

void Session::TrimCache(SharedUpdateCache& cache, std::span<Session* const> sessions) {
  if (!cache.IsSweepDue()) return;
  for (const Session* session : sessions) session->replicator().MarkMembers(cache);
  cache.Sweep();
}

void Session::Attach(Stream stream) {
  stream_ = std::move(stream);
  replicator_.Restart(stream_.options, stream_.next_event);
  replay_replicator_.reset();
  last_round_.reset();
  StartAgain();
}

void Session::StartAgain() {
  if (last_round_) stream_.reset = false;  // The client has been told.
  last_round_.reset();
  missed_events_ = 0;
  told_of_despawn_ = false;
  acknowledged_ = sequence_;
}

void Session::StartReplay() {
  replicator_.Restart(stream_.options, replicator_.next_event());
  Replicator& replay = replay_replicator_.emplace(identity_.avatar_id);
  replay.SetView(replicator_.interest().view());
  if (clearance()) replay.SetClearance(*clearance());
  ReplicationOptions options = stream_.options;
  options.numbered_events = false;
  replay.Restart(options, /*next_event=*/1);
  StartAgain();
}

void Session::EndReplay(uint64_t next_event) {
  replay_replicator_.reset();
  replicator_.Restart(stream_.options, next_event);
  StartAgain();
}

std::vector<EntityId> Session::MemberIds() const {
  std::vector<EntityId> ids;
  for (const Interest::Member& member : replicator().interest().members()) ids.push_back(member.id);
  std::ranges::sort(ids);
  return ids;
}

void Session::Detach() {
  stream_.writer = nullptr;
  replay_replicator_.reset();
  replicator_.Restart(stream_.options, replicator_.next_event());
}

void Session::SetView(View view) {
  budget_.SetRate(view.max_bytes_per_second);
  if (replaying()) replay_replicator_->SetView(view);
  replicator_.SetView(std::move(view));
  ++edits_;
}

void Session::SetClearance(Clearance clearance) {
  if (replaying()) replay_replicator_->SetClearance(clearance);
  replicator_.SetClearance(std::move(clearance));
}

absl::Status Session::Animate(const World& world, Slot slot, std::span<const ControllerEdit> edits,
                              size_t max_controllers) {
  replicator_.animations().CatchUp(world);
  ORRERY_RETURN_IF_ERROR(CheckTargets(world, edits));
  ORRERY_RETURN_IF_ERROR(replicator_.animations().Animate(world, slot, edits, max_controllers));
  ++edits_;
  return absl::OkStatus();
}

// An entity that a player does not see gives the same error as one that does not exist.
absl::Status Session::CheckTargets(const World& world, std::span<const ControllerEdit> edits) {
  std::optional<Observer> seen;  // It costs a survey, so it is made only when needed.
  for (const ControllerEdit& edit : edits) {
    const ConstraintTarget* const target = TargetOf(edit);
    if (target == nullptr || target->entity.empty()) continue;
    if (!seen) seen.emplace(Observe(world));
    ORRERY_RETURN_IF_ERROR(Within("target.entity", seen->Find(target->entity).status()));
    ORRERY_RETURN_IF_ERROR(CheckTargetExists(world.entities(), *target));
  }
  return absl::OkStatus();
}

void Session::Release(const World& world, EntityId id) {
  replicator_.animations().CatchUp(world);
  replicator_.animations().Release(id);
  ++edits_;
}

absl::Status Session::Acknowledge(uint64_t sequence) {
  if (sequence > sequence_) {
    return InvalidArgument("INVALID_SEQUENCE", "sequence is %d, but the last update was %d",
                           sequence, sequence_);
  }
  acknowledged_ = std::max(acknowledged_, sequence);
  return absl::OkStatus();
}

bool Session::IsOwedUpdate(const PublishContext& context) const {
  return stream_.writer && (heartbeat_due_ || !last_round_ || last_round_->has_backlog ||
                            last_round_->inputs != InputsOf(context));
}

bool Session::CanSend() const {
  const uint32_t window = stream_.max_unacknowledged;
  return stream_.writer && (window == 0 || sequence_ - acknowledged_ < window) &&
         stream_.writer->ready();
}

const PrivateControllers& Session::Controllers(const World& world) {
  replicator_.animations().CatchUp(world);
  return replicator_.animations().controllers();
}

const Interest& Session::Survey(const World& world) {
  replicator_.Survey(world);
  return replicator_.interest();
}

Observer Session::Observe(const World& world) {
  Observer observer(world, &Controllers(world));
  if (!clearance()) return observer;
  observed_ = Survey(world).SlotsInView();
  std::ranges::sort(observed_);
  observer.ConfineTo(observed_);
  observer.HideTargets(replicator_.interest().HiddenTargets());
  return observer;
}

void Session::WriteUpdate(const PublishContext& context, SharedUpdateCache& cache) {
  const World& world = context.world;
  const bool running = context.pace > 0;
  const UpdateLimits limits{
      .bytes = std::min(budget_.AllowanceAt(context.wall_seconds), kMaxUpdateBytes),
      .descriptions = running ? kMaxDescriptionsPerTick : SIZE_MAX,
      .rings = running};
  const Replicator::Progress progress = sender().Write(world, cache, limits, update_.emplace());
  missed_events_ += progress.missed_events;
  WriteAvatarDespawned(world);
  if (MayStayQuiet(context) && progress.backlog == 0 && update_->ByteSizeLong() == 0) {
    update_.reset();
  } else {
    WriteHeader(context, progress);
    last_update_seconds_ = context.wall_seconds;
  }
  last_round_ = {
      .inputs = InputsOf(context),
      .tick = world.tick(),
      .has_backlog = progress.backlog > 0 || sender().next_event() < world.events().end()};
}

void Session::WriteAvatarDespawned(const World& world) {
  if (identity_.avatar_id == 0 || told_of_despawn_) return;
  if (last_round_ && world.last_despawn() <= last_round_->inputs.revision) return;
  told_of_despawn_ = world.entities().SlotOf(identity_.avatar_id) == kNoSlot;
  if (told_of_despawn_) update_->set_avatar_despawned(true);
}

// Whether an update without news may be left out. A paused world's client has no running clock, so
// the time is news to it. UpdateView and AnimatePrivately promise an update.
bool Session::MayStayQuiet(const PublishContext& context) const {
  return stream_.options.quiet_ticks && context.pace > 0 && !heartbeat_due_ && last_round_ &&
         !last_round_->has_backlog && last_round_->inputs.pace == context.pace &&
         last_round_->inputs.edits == edits_ &&
         context.wall_seconds < last_update_seconds_ + kHeartbeatSeconds;
}

void Session::WriteHeader(const PublishContext& context, const Replicator::Progress& progress) {
  const World& world = context.world;
  v1::SessionUpdate& update = *update_;
  update.set_sequence(++sequence_);
  update.set_tick(world.tick());
  update.set_time(world.time());
  update.set_revision(context.replayed ? context.replayed->revision : world.revision());
  update.set_replay(context.replayed.has_value());
  update.set_incarnation(context.incarnation);
  update.set_synced(progress.synced);
  update.set_backlog(progress.backlog);
  update.set_last_event(context.replayed ? context.replayed->last_event
                                         : replicator_.next_event() - 1);
  update.set_missed_events(std::exchange(missed_events_, 0));
  // A plain update has `moved` even if it is empty, so that its JSON always has the lists.
  if (stream_.options.encoding == v1::ENCODING_PLAIN) update.mutable_moved();
  if (!last_round_ || last_round_->inputs.pace != context.pace) update.set_pace(context.pace);
  if (!last_round_) return WriteStreamHeader(world);
  if (stream_.options.quiet_ticks && world.tick() > last_round_->tick) {
    update.set_skipped_ticks(world.tick() - last_round_->tick - 1);
  }
}

void Session::WriteStreamHeader(const World& world) {
  v1::SessionUpdate& update = *update_;
  update.set_session(identity_.secret);
  update.set_reset(stream_.reset);
  update.set_avatar(identity_.avatar);
  update.set_avatar_id(identity_.avatar_id);
  if (stream_.max_speed) update.set_max_speed(*stream_.max_speed);
  update.set_tick_hz(world.options().tick_hz);
  if (stream_.options.partial_changes) update.add_features(v1::FEATURE_PARTIAL_CHANGES);
  if (stream_.options.quiet_ticks) {
    update.add_features(v1::FEATURE_QUIET_TICKS);
    update.set_heartbeat_seconds(kHeartbeatSeconds);
  }
  if (stream_.options.extended_controllers) update.add_features(v1::FEATURE_EXTENDED_CONTROLLERS);
}

// A send fails only if the stream has just ended, and the next stream starts from nothing anyway.
void Session::SendUpdate() {
  heartbeat_due_ = false;
  const size_t bytes = update_->ByteSizeLong();
  budget_.Spend(bytes);
  bytes_sent_ += bytes;
  Metrics().session_updates.Increment();
  Metrics().session_bytes.Increment(static_cast<double>(bytes));
  stream_.writer->Send(*std::move(update_));
  update_.reset();
}

}  // namespace orrery::server
