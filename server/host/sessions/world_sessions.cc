#include "server/host/sessions/world_sessions.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "proto/wire/view/view.h"
#include "server/host/common/paging.h"
#include "server/host/sessions/subscribe_request.h"
#include "server/host/worlds/retries.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

// How long a stream that the server ends has to deliver its last update.
constexpr std::chrono::seconds kCloseTimeout(5);

void SetView(SessionRecord& record, const v1::View& message, View view) {
  record.view = message;
  record.view.DiscardUnknownFields();
  record.session.SetView(std::move(view));
}

void Describe(SessionRecord& record, const World& world, v1::SessionInfo& info) {
  Session& session = record.session;
  info.set_id(record.id);
  info.set_connected(session.writer() != nullptr);
  info.set_encoding(session.replicator().options().encoding);
  *info.mutable_view() = record.view;
  info.set_avatar(session.identity().avatar);
  info.set_entity_count(session.replicator().interest().members().size());
  info.set_private_controller_count(session.Controllers(world).size());
  info.set_sequence(session.sequence());
  info.set_acknowledged(session.acknowledged());
  info.set_bytes_sent(session.bytes_sent());
  if (record.replay) info.set_replay_time(record.replay->clock.moment().time);
}

}  // namespace

WorldSessions::WorldSessions(WorldHost& host, const SessionOptions& options,
                             std::shared_ptr<std::atomic<size_t>> session_count,
                             std::shared_ptr<std::atomic<size_t>> replay_count,
                             absl::AnyInvocable<void()> on_closed)
    : host_(host),
      options_(options),
      session_count_(std::move(session_count)),
      on_closed_(std::move(on_closed)),
      replays_(host, options_, publisher_, std::move(replay_count)) {}

absl::StatusOr<Session*> WorldSessions::Find(std::string_view secret) {
  ORRERY_ASSIGN_OR_RETURN(SessionRecord* const record, FindRecord(secret));
  return &record->session;
}

absl::StatusOr<SessionRecord*> WorldSessions::FindRecord(std::string_view secret) {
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
  ORRERY_ASSIGN_OR_RETURN(std::optional<ReplayRecord> replay,
                          replays_.RequestedBy(request, record, of_player));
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
    avatars_.SetRules(*record, player->rules);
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

absl::StatusOr<SessionRecord*> WorldSessions::Start(const v1::SubscribeRequest& request,
                                                    const std::optional<Player>& player,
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
    const absl::StatusOr<EntityId> id = avatars_.Create(request.avatar(), identity.avatar, player);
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

absl::StatusOr<Receipt> WorldSessions::Apply(std::string_view secret,
                                             std::span<const Command> commands,
                                             const std::string& request_id) {
  ORRERY_ASSIGN_OR_RETURN(SessionRecord* const record, FindRecord(secret));
  return ApplyOnce(record->receipts, request_id, [&] { return avatars_.Apply(*record, commands); });
}

absl::StatusOr<Session*> WorldSessions::UpdateView(const v1::UpdateViewRequest& request) {
  ORRERY_ASSIGN_OR_RETURN(SessionRecord* const record, FindRecord(request.session()));
  ORRERY_ASSIGN_OR_RETURN(View view,
                          ViewOf(request.view(), host_.world(), record->session.identity().avatar,
                                 record->session.clearance().has_value()));
  SetView(*record, request.view(), std::move(view));
  return &record->session;
}

absl::Status WorldSessions::ControlReplay(const v1::ControlReplayRequest& request,
                                          v1::ControlReplayResponse* response) {
  ORRERY_ASSIGN_OR_RETURN(SessionRecord* const record, FindRecord(request.session()));
  return replays_.Control(*record, request, response);
}

absl::StatusOr<std::optional<Moment>> WorldSessions::ReplayedMomentOf(std::string_view secret) {
  ORRERY_ASSIGN_OR_RETURN(SessionRecord* const record, FindRecord(secret));
  return Replays::ShownMoment(*record);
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
  record.replay ? replays_.Play(record) : publisher_.PublishFirst(record.session);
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
  avatars_.StopSteering(*record);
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

SessionRecord* WorldSessions::RecordOnStream(uint64_t id, uint64_t stream) {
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
  avatars_.Remove(record);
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
    Describe(record, host_.world(), info);
    bytes += info.ByteSizeLong();
  }
  return absl::OkStatus();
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
