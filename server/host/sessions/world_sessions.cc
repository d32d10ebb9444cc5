#include "server/host/sessions/world_sessions.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include <chrono>
#include <cmath>

#include "proto/wire/view/view.h"
#include "server/host/common/paging.h"
#include "server/host/sessions/avatar_commands.h"
#include "server/host/sessions/avatar_limits.h"
#include "server/host/sessions/player_rules.h"
#include "server/host/sessions/subscribe_request.h"
#include "server/host/worlds/retries.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

// How long a stream that the server ends has to deliver its last update.
constexpr std::chrono::seconds kCloseTimeout(5);

GroundWalk GroundOf(WorldHost& host) {
  if (!host.HasGround()) return nullptr;
  return [&host](const glm::dvec3& from, const glm::dvec3& to) { return host.Walk(from, to); };
}

}  // namespace

WorldSessions::WorldSessions(WorldHost& host, const SessionOptions& options,
                             std::shared_ptr<std::atomic<size_t>> session_count,
                             std::shared_ptr<std::atomic<size_t>> replay_count,
                             absl::AnyInvocable<void()> on_closed)
    : host_(host),
      options_(options),
      session_count_(std::move(session_count)),
      replay_count_(std::move(replay_count)),
      on_closed_(std::move(on_closed)) {}

absl::StatusOr<Session*> WorldSessions::Find(std::string_view secret) {
  ORRERY_ASSIGN_OR_RETURN(SessionRecord* const record, FindRecord(secret));
  return &record->session;
}

absl::StatusOr<WorldSessions::SessionRecord*> WorldSessions::FindRecord(std::string_view secret) {
  if (secret.empty()) {
    return InvalidArgument("SESSION_REQUIRED",
                           "session is empty; give the one in Subscribe's first update");
  }
  const auto found = by_secret_.find(ToAbsl(secret));
  if (found != by_secret_.end()) return found->second;
  return NotFound("SESSION_NOT_FOUND",
                  "world %s has no such session; it may have ended, so subscribe again",
                  Quoted(host_.name()));
}

absl::Status WorldSessions::Subscribe(const v1::SubscribeRequest& request,
                                      std::shared_ptr<UpdateWriter> writer,
                                      const std::optional<Player>& player,
                                      const TakeSessionPermit& take_permit) {
  Session::Stream stream{.writer = std::move(writer),
                         .max_unacknowledged = request.max_unacknowledged(),
                         .next_event = host_.world().events().end()};
  ORRERY_ASSIGN_OR_RETURN(stream.options, ReplicationOptionsOf(request));
  ORRERY_ASSIGN_OR_RETURN(const WallClock::duration heartbeat, HeartbeatPeriodOf(request));

  SessionRecord* record = FindRecord(request.session()).value_or(nullptr);
  const bool of_player = player || (record != nullptr && record->session.clearance());
  ORRERY_ASSIGN_OR_RETURN(std::optional<ReplayRecord> replay, ReplayOf(request, record, of_player));
  if (record == nullptr) {
    ORRERY_ASSIGN_OR_RETURN(record, Start(request, player, take_permit));
    stream.reset = !request.session().empty();
  } else {
    // A resumed view may follow an entity that is gone, just as a running one may.
    if (request.has_view()) {
      ORRERY_ASSIGN_OR_RETURN(View view,
                              wire::FromProto(request.view(), record->session.identity().avatar));
      SetView(*record, request.view(), std::move(view));
    }
    stream.next_event = request.has_after_event()
                            ? std::min(request.after_event(), stream.next_event - 1) + 1
                            : record->session.replicator().next_event();
    CloseStream(*record, MakeError(absl::StatusCode::kAborted, "SESSION_RESUMED_ELSEWHERE",
                                   "another stream has resumed this session"));
  }
  if (player) {
    record->session.SetClearance({player->audiences, options_.max_player_radius});
    SetRules(*record, player->rules);
  }
  if (record->limiter && std::isfinite(record->limiter->max_speed())) {
    stream.max_speed = record->limiter->max_speed();
  }
  record->resumable = request.resumable();
  if (replay) record->replay = std::move(replay);
  Attach(*record, std::move(stream));
  if (heartbeat.count() > 0) ScheduleHeartbeat(*record, heartbeat);
  return absl::OkStatus();
}

absl::StatusOr<WorldSessions::SessionRecord*> WorldSessions::Start(
    const v1::SubscribeRequest& request, const std::optional<Player>& player,
    const TakeSessionPermit& take_permit) {
  if (!request.has_view()) {
    return InvalidArgument("INVALID_VIEW", "view is missing; give one with a region");
  }
  ORRERY_ASSIGN_OR_RETURN(Session::Identity identity, NewIdentity(request, player));
  ORRERY_ASSIGN_OR_RETURN(
      View view, ViewOf(request.view(), host_.world(), identity.avatar, player.has_value()));

  std::shared_ptr<void> permit;
  if (take_permit) {
    ORRERY_ASSIGN_OR_RETURN(permit, take_permit());
  }
  absl::Cleanup uncount = [&] { --*session_count_; };
  if (++*session_count_ > options_.max_sessions) {
    return ResourceExhausted("TOO_MANY_SESSIONS",
                             "the server has %d sessions; close one, or raise --max-sessions",
                             options_.max_sessions);
  }
  if (request.has_avatar()) {
    const absl::StatusOr<EntityId> id = SpawnAvatar(request.avatar(), identity.avatar, player);
    if (!id.ok()) return Within("avatar", id.status());
    identity.avatar_id = *id;
  }
  std::move(uncount).Cancel();

  ++last_id_;
  SessionRecord& record =
      *(records_[last_id_] = std::make_unique<SessionRecord>(last_id_, std::move(identity)));
  record.permit = std::move(permit);
  by_secret_[record.session.identity().secret] = &record;
  SetView(record, request.view(), std::move(view));
  return &record;
}

absl::StatusOr<EntityId> WorldSessions::SpawnAvatar(const v1::Spawn& message,
                                                    const std::string& name,
                                                    const std::optional<Player>& player) {
  ORRERY_ASSIGN_OR_RETURN(Command spawn, AvatarSpawnOf(message, name));
  const PlayerRules* const rules = player ? player->rules.get() : nullptr;
  if (rules != nullptr) departures_.Restore(rules->token_id(), std::get<Spawn>(spawn));
  // A backend's avatar is not held to the limits of a player's own.
  if (player && (rules == nullptr || !rules->has_avatar())) {
    ORRERY_RETURN_IF_ERROR(CheckNewAvatar(std::get<Spawn>(spawn), player->avatar_model,
                                          host_.world().time(), options_));
  }
  ORRERY_ASSIGN_OR_RETURN(const Receipt receipt, host_.Apply({&spawn, 1}));
  return receipt.spawned.front();
}

// A session goes by the token of its latest stream.
void WorldSessions::SetRules(SessionRecord& record, std::shared_ptr<const PlayerRules> rules) {
  record.rules = std::move(rules);
  if (!record.rules) return record.limiter.reset();
  const Session::Identity& identity = record.session.identity();
  const World& world = host_.world();
  const Slot avatar = world.entities().SlotOf(identity.avatar_id);
  const bool returns = departures_.HasPlace(identity.avatar, record.rules->token_id());
  if (avatar != kNoSlot) {
    departures_.NoteArrival(identity.avatar, record.rules->token_id(), record.rules->expiry(),
                            absl::Now());
  }
  const double max_speed = record.rules->max_speed();
  if (record.limiter && record.limiter->max_speed() == max_speed) return;

  const bool resumed = record.streams > 0;
  const bool slower = !record.limiter || max_speed < record.limiter->max_speed();
  if (resumed && slower && avatar != kNoSlot && world.entity(avatar).parent == kNoSlot) {
    const Command halt = SetMotions{.entity = identity.avatar_id, .halts = true};
    host_.Apply({&halt, 1}).IgnoreError();  // It fails only in a world that has closed.
  }
  // Joining again must not refill the travel that a player has spent.
  record.limiter.emplace(world, identity.avatar_id, max_speed,
                         resumed || returns ? 0 : kMaxSavedSeconds);
}

void WorldSessions::SetView(SessionRecord& record, const v1::View& message, View view) {
  record.view = message;
  record.view.DiscardUnknownFields();
  record.session.SetView(std::move(view));
}

absl::StatusOr<Receipt> WorldSessions::Apply(std::string_view secret,
                                             std::span<const Command> commands,
                                             const std::string& request_id) {
  ORRERY_ASSIGN_OR_RETURN(SessionRecord* const record, FindRecord(secret));
  return ApplyOnce(record->receipts, request_id, [&] { return ApplyChecked(*record, commands); });
}

absl::StatusOr<Receipt> WorldSessions::ApplyChecked(SessionRecord& record,
                                                    std::span<const Command> commands) {
  const World& world = host_.world();
  if (record.rules) ORRERY_RETURN_IF_ERROR(record.rules->CheckCommands(commands));
  ORRERY_RETURN_IF_ERROR(CheckAvatarCommands(commands, world, record.session));

  LimitedBatch batch;
  if (record.limiter) {
    record.limiter->SaveUp(world);
    ORRERY_ASSIGN_OR_RETURN(batch, record.limiter->Limit(world, commands, GroundOf(host_)));
  } else {
    batch.commands.assign(commands.begin(), commands.end());
  }
  const size_t messages = AddSender(batch.commands, record.session.identity().avatar);
  if (record.session.clearance()) {
    ORRERY_RETURN_IF_ERROR(CheckAvatarLimits(batch.commands, world, options_));
    ORRERY_RETURN_IF_ERROR(CountMessages(record, messages));
  }
  ORRERY_ASSIGN_OR_RETURN(Receipt receipt, host_.Apply(batch.commands));
  if (record.limiter) record.limiter->Commit(world, batch);
  receipt.cuts = std::move(batch.cuts);
  return receipt;
}

absl::Status WorldSessions::CountMessages(const SessionRecord& record, size_t count) {
  if (count == 0 || message_rates_.Admit(record.session.identity().avatar, count)) {
    return absl::OkStatus();
  }
  return ResourceExhausted(
      "RATE_LIMITED",
      "this player has sent over %g messages a second; slow down, or raise --max-message-rate",
      options_.max_message_rate);
}

absl::StatusOr<Session*> WorldSessions::UpdateView(const v1::UpdateViewRequest& request) {
  ORRERY_ASSIGN_OR_RETURN(SessionRecord* const record, FindRecord(request.session()));
  ORRERY_ASSIGN_OR_RETURN(View view,
                          ViewOf(request.view(), host_.world(), record->session.identity().avatar,
                                 record->session.clearance().has_value()));
  SetView(*record, request.view(), std::move(view));
  return &record->session;
}

void WorldSessions::Attach(SessionRecord& record, Session::Stream stream) {
  auto on_gone = [weak_host = host_.weak_from_this(), self = weak_from_this(), id = record.id,
                  number = ++record.streams] {
    const auto host = weak_host.lock();
    if (!host) return;
    host->Post([self, id, number] {
      if (const auto sessions = self.lock()) sessions->OnStreamGone(id, number);
    });
  };
  stream.writer->Listen({.ready = publisher_.ReadyListener(), .gone = std::move(on_gone)});
  record.session.Attach(std::move(stream));
  record.replay ? PlayReplay(record) : publisher_.PublishFirst(record.session);
}

// For as long as the record's present stream lasts, each period has at least one update.
void WorldSessions::ScheduleHeartbeat(const SessionRecord& record, WallClock::duration period) {
  host_.PostAfter(period, [self = weak_from_this(), id = record.id, stream = record.streams,
                           sequence = record.session.sequence(), period] {
    const auto sessions = self.lock();
    SessionRecord* const open = sessions ? sessions->RecordOnStream(id, stream) : nullptr;
    if (open == nullptr || !open->session.writer()) return;
    if (open->session.sequence() == sequence) {
      open->session.RequestHeartbeat();
      sessions->host_.RequestPublish();
    }
    sessions->ScheduleHeartbeat(*open, period);
  });
}

void WorldSessions::OnStreamGone(uint64_t id, uint64_t stream) {
  SessionRecord* const record = RecordOnStream(id, stream);
  if (record == nullptr) return;
  record->session.Detach();
  if (record->replay) {
    record->replay->stream = nullptr;
    record->replay->clock.Stop();
  }
  if (!record->resumable) {
    End(*record);
    return;
  }
  StopSteering(*record);
  // The player's token may have expired, so its audiences are dropped. Resuming brings new ones.
  if (record->session.clearance()) record->session.SetClearance({{}, options_.max_player_radius});
  const std::chrono::duration<double> grace(options_.grace_seconds);
  host_.PostAfter(std::chrono::duration_cast<WallClock::duration>(grace), [self = weak_from_this(),
                                                                           id, stream] {
    const auto sessions = self.lock();
    SessionRecord* const expired = sessions ? sessions->RecordOnStream(id, stream) : nullptr;
    if (expired != nullptr) sessions->End(*expired);
  });
}

// A steer lasts until the next one, which a client that is cut off cannot send.
void WorldSessions::StopSteering(const SessionRecord& record) {
  const EntityId avatar = record.session.identity().avatar_id;
  const Slot slot = host_.world().entities().SlotOf(avatar);
  if (slot == kNoSlot || host_.world().entity(slot).agent->task != Agent::Task::kSteer) return;
  const Command stop = Steer{avatar};
  host_.Apply({&stop, 1}).IgnoreError();  // It fails only in a world that has closed.
}

WorldSessions::SessionRecord* WorldSessions::RecordOnStream(uint64_t id, uint64_t stream) {
  const auto found = records_.find(id);
  return found != records_.end() && found->second->streams == stream ? found->second.get()
                                                                     : nullptr;
}

void WorldSessions::CloseStream(SessionRecord& record, const absl::Status& why) {
  const std::shared_ptr<UpdateWriter>& writer = record.session.writer();
  if (!writer) return;
  writer->Close(why);
  // A client that has stopped reading would hold its stream open for good.
  host_.PostAfter(kCloseTimeout, [weak = std::weak_ptr(writer)] {
    if (const auto stuck = weak.lock()) stuck->Abort();
  });
}

void WorldSessions::End(SessionRecord& record) {
  const World& world = host_.world();
  const EntityId avatar = record.session.identity().avatar_id;
  if (const Slot slot = world.entities().SlotOf(avatar); slot != kNoSlot) {
    departures_.NoteDeparture(world.entities(), slot, world.time());
    const Command despawn = Despawn{.entity = avatar, .spares_avatars = true};
    host_.Apply({&despawn, 1}).IgnoreError();  // It fails only in a world that has closed.
  }
  host_.RequestPublish();  // This ends the session's picture streams, also in a paused world.
  --*session_count_;
  by_secret_.erase(record.session.identity().secret);
  records_.erase(uint64_t{record.id});
}

absl::Status WorldSessions::Close(const v1::CloseSessionRequest& request) {
  SessionRecord* record = nullptr;
  if (request.has_id()) {
    const auto found = records_.find(request.id());
    if (found == records_.end()) {
      return NotFound("SESSION_NOT_FOUND", "world %s has no session with the id %d",
                      Quoted(host_.name()), request.id());
    }
    record = found->second.get();
  } else {
    ORRERY_ASSIGN_OR_RETURN(record, FindRecord(request.session()));
  }
  CloseStream(*record, request.has_id() ? MakeError(absl::StatusCode::kAborted, "SESSION_CLOSED",
                                                    "an operator has closed this session")
                                        : absl::OkStatus());
  End(*record);
  return absl::OkStatus();
}

absl::Status WorldSessions::List(const v1::ListSessionsRequest& request,
                                 v1::ListSessionsResponse* response) {
  ORRERY_ASSIGN_OR_RETURN(size_t room, PageSize(request.page_size()));
  ORRERY_ASSIGN_OR_RETURN(const uint64_t first, NumberInPageToken(request.page_token()));
  size_t bytes = 0;
  for (auto next = records_.lower_bound(first); next != records_.end(); ++next, --room) {
    SessionRecord& record = *next->second;
    if (room == 0 || bytes > kMaxPageBytes) {
      response->set_next_page_token(absl::StrCat(record.id));
      break;
    }
    v1::SessionInfo& info = *response->add_sessions();
    Describe(record, info);
    bytes += info.ByteSizeLong();
  }
  return absl::OkStatus();
}

void WorldSessions::Describe(SessionRecord& record, v1::SessionInfo& info) const {
  Session& session = record.session;
  info.set_id(record.id);
  info.set_connected(session.writer() != nullptr);
  info.set_encoding(session.replicator().options().encoding);
  *info.mutable_view() = record.view;
  info.set_avatar(session.identity().avatar);
  info.set_entity_count(session.replicator().interest().members().size());
  info.set_private_controller_count(session.Controllers(host_.world()).size());
  info.set_sequence(session.sequence());
  info.set_acknowledged(session.acknowledged());
  info.set_bytes_sent(session.bytes_sent());
  if (record.replay) info.set_replay_time(record.replay->clock.moment().time);
}

void WorldSessions::OnWorldChanged(WorldHost& /*host*/) {
  sessions_.clear();
  for (const auto& [id, record] : records_) {
    if (!record->replay) sessions_.push_back(&record->session);
    if (record->limiter) record->limiter->SaveUp(host_.world());
  }
  publisher_.Publish(sessions_);
}

void WorldSessions::OnWorldClosed(const absl::Status& why) {
  for (const auto& [id, record] : records_) {
    if (record->session.writer()) record->session.writer()->Close(why);
  }
  *session_count_ -= records_.size();
  by_secret_.clear();
  records_.clear();
  on_closed_();
}

}  // namespace orrery::server
