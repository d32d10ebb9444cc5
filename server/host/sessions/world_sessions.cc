#include "server/host/sessions/world_sessions.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include <chrono>

#include "proto/wire/view/view.h"
#include "proto/wire/world/command.h"
#include "server/host/common/paging.h"
#include "server/host/sessions/avatar_commands.h"
#include "server/secrets/secrets.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

using Clock = std::chrono::steady_clock;

// How soon a paused world looks again at a session that has run out of its byte budget.
constexpr std::chrono::milliseconds kBudgetRetry(50);
// How long a stream that the server ends has to deliver its last update.
constexpr std::chrono::seconds kHangUpPatience(5);

absl::StatusOr<FeedOptions> FeedOptionsOf(const v1::SubscribeRequest& request) {
  if (!v1::Encoding_IsValid(request.encoding())) {
    return InvalidArgument("INVALID_ENCODING",
                           "encoding is %d; give ENCODING_PLAIN, ENCODING_COMPACT or "
                           "ENCODING_PREDICTED",
                           request.encoding());
  }
  const bool given = request.encoding() != v1::ENCODING_UNSPECIFIED;
  FeedOptions options{given ? request.encoding() : v1::ENCODING_PLAIN, request.posed_joints()};
  if (request.has_markers()) options.markers = request.markers();
  return options;
}

}  // namespace

WorldSessions::WorldSessions(WorldHost& host, const SessionOptions& options,
                             std::shared_ptr<std::atomic<size_t>> session_count,
                             absl::AnyInvocable<void()> on_closed)
    : host_(host),
      options_(options),
      session_count_(std::move(session_count)),
      on_closed_(std::move(on_closed)) {}

absl::StatusOr<Session*> WorldSessions::Find(std::string_view secret) {
  ORRERY_ASSIGN_OR_RETURN(Seat* const seat, FindSeat(secret));
  return &seat->session;
}

absl::StatusOr<WorldSessions::Seat*> WorldSessions::FindSeat(std::string_view secret) {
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
                                      const std::optional<Player>& player) {
  Session::Stream stream{.writer = std::move(writer),
                         .max_unacknowledged = request.max_unacknowledged(),
                         .next_event = host_.world().events().end()};
  ORRERY_ASSIGN_OR_RETURN(stream.feed, FeedOptionsOf(request));

  Seat* seat = FindSeat(request.session()).value_or(nullptr);
  if (seat == nullptr) {
    ORRERY_ASSIGN_OR_RETURN(seat, Start(request, player));
    stream.reset = !request.session().empty();
  } else {
    // What a resumed view follows may be gone for the moment, as it may be at any other time.
    if (request.has_view()) {
      ORRERY_ASSIGN_OR_RETURN(View view,
                              wire::FromProto(request.view(), seat->session.identity().avatar));
      SetView(*seat, request.view(), std::move(view));
    }
    stream.next_event = request.has_after_event()
                            ? std::min(request.after_event(), stream.next_event - 1) + 1
                            : seat->session.feed().next_event();
    HangUp(*seat, MakeError(absl::StatusCode::kAborted, "SESSION_RESUMED_ELSEWHERE",
                            "another stream has resumed this session"));
  }
  if (player) seat->session.SetClearance({player->audiences, options_.max_player_radius});
  seat->resumable = request.resumable();
  Attach(*seat, std::move(stream));
  return absl::OkStatus();
}

absl::StatusOr<WorldSessions::Seat*> WorldSessions::Start(const v1::SubscribeRequest& request,
                                                          const std::optional<Player>& player) {
  if (!request.has_view()) {
    return InvalidArgument("INVALID_VIEW", "view is missing; give one with a region");
  }
  Session::Identity identity{.secret = RandomHex(16), .avatar = request.avatar().name()};
  if (player) {
    if (!request.has_avatar()) {
      return PermissionDenied(
          "AVATAR_REQUIRED",
          "a player sees only what is near its avatar; give avatar, even if empty");
    }
    identity.secret.insert(0, player->secret_prefix);
    identity.avatar = player->avatar;
  }
  if (request.has_avatar() && identity.avatar.empty()) identity.avatar = "avatar-" + RandomHex(6);
  ORRERY_ASSIGN_OR_RETURN(View view,
                          CheckView(request.view(), identity.avatar, player.has_value()));

  absl::Cleanup uncount = [&] { --*session_count_; };
  if (++*session_count_ > options_.max_sessions) {
    return ResourceExhausted("TOO_MANY_SESSIONS",
                             "the server has %d sessions; close one, or raise --max-sessions",
                             options_.max_sessions);
  }
  if (request.has_avatar()) {
    const absl::StatusOr<EntityId> id = SpawnAvatar(request.avatar(), identity.avatar);
    if (!id.ok()) return Within("avatar", id.status());
    identity.avatar_id = *id;
  }
  std::move(uncount).Cancel();

  ++last_id_;
  Seat& seat = *(seats_[last_id_] = std::make_unique<Seat>(last_id_, std::move(identity)));
  by_secret_[seat.session.identity().secret] = &seat;
  SetView(seat, request.view(), std::move(view));
  return &seat;
}

absl::StatusOr<EntityId> WorldSessions::SpawnAvatar(const v1::Spawn& message,
                                                    const std::string& name) {
  ORRERY_ASSIGN_OR_RETURN(Spawn spawn, wire::FromProto(message));
  if (spawn.if_exists != IfExists::kFail) {
    return InvalidArgument("INVALID_AVATAR",
                           "ifExists must be left out: an avatar ends with its session, so it "
                           "cannot take over an entity");
  }
  spawn.name = name;
  spawn.transient = true;
  const Command command = std::move(spawn);
  ORRERY_ASSIGN_OR_RETURN(const Receipt receipt, host_.Apply({&command, 1}));
  return receipt.spawned.front();
}

absl::StatusOr<View> WorldSessions::CheckView(const v1::View& message, const std::string& avatar,
                                              bool of_player) const {
  ORRERY_ASSIGN_OR_RETURN(View view, wire::FromProto(message, avatar));
  // A player is not told what exists out of its sight.
  if (!view.follow.empty() && view.follow != avatar && !of_player) {
    ORRERY_RETURN_IF_ERROR(
        Within("view.follow", host_.world().entities().Find(view.follow).status()));
  }
  return view;
}

void WorldSessions::SetView(Seat& seat, const v1::View& message, View view) {
  seat.view = message;
  seat.view.DiscardUnknownFields();
  seat.session.SetView(std::move(view));
}

absl::StatusOr<Receipt> WorldSessions::Apply(std::string_view secret,
                                             std::span<const Command> commands,
                                             const std::string& request_id) {
  ORRERY_ASSIGN_OR_RETURN(Seat* const seat, FindSeat(secret));
  ORRERY_RETURN_IF_ERROR(CheckAvatarCommands(commands, host_.world().entities(),
                                             seat->session.identity().avatar_id,
                                             seat->session.clearance()));
  return host_.Apply(commands, request_id, &seat->receipts);
}

absl::StatusOr<Session*> WorldSessions::UpdateView(const v1::UpdateViewRequest& request) {
  ORRERY_ASSIGN_OR_RETURN(Seat* const seat, FindSeat(request.session()));
  ORRERY_ASSIGN_OR_RETURN(View view, CheckView(request.view(), seat->session.identity().avatar,
                                               seat->session.clearance().has_value()));
  SetView(*seat, request.view(), std::move(view));
  return &seat->session;
}

void WorldSessions::Attach(Seat& seat, Session::Stream stream) {
  const std::weak_ptr<WorldHost> weak_host = host_.weak_from_this();
  stream.writer->Listen(
      {.ready =
           [weak_host, wake = wake_when_ready_] {
             if (!wake->exchange(false)) return;
             if (const auto host = weak_host.lock()) host->Post([host] { host->RequestPublish(); });
           },
       .gone =
           [weak_host, self = weak_from_this(), id = seat.id, number = ++seat.streams] {
             const auto host = weak_host.lock();
             if (!host) return;
             host->Post([self, id, number] {
               if (const auto sessions = self.lock()) sessions->OnStreamGone(id, number);
             });
           }});
  seat.session.Attach(std::move(stream));

  // The first update does not wait for a tick, which may be far off.
  Session* const session = &seat.session;
  Session::Publish(Now(), digest_, {&session, 1});
  Nudge(seat.session);
}

void WorldSessions::OnStreamGone(uint64_t id, uint64_t stream) {
  Seat* const seat = SeatOnStream(id, stream);
  if (seat == nullptr) return;
  seat->session.Detach();
  if (!seat->resumable) {
    End(*seat);
    return;
  }
  // Its token may have expired. The one that resumes it brings its own audiences.
  if (seat->session.clearance()) seat->session.SetClearance({{}, options_.max_player_radius});
  const std::chrono::duration<double> grace(options_.grace_seconds);
  host_.PostAfter(std::chrono::duration_cast<Clock::duration>(grace),
                  [self = weak_from_this(), id, stream] {
                    const auto sessions = self.lock();
                    Seat* const expired = sessions ? sessions->SeatOnStream(id, stream) : nullptr;
                    if (expired != nullptr) sessions->End(*expired);
                  });
}

WorldSessions::Seat* WorldSessions::SeatOnStream(uint64_t id, uint64_t stream) {
  const auto found = seats_.find(id);
  return found != seats_.end() && found->second->streams == stream ? found->second.get() : nullptr;
}

void WorldSessions::HangUp(Seat& seat, const absl::Status& why) {
  const std::shared_ptr<UpdateWriter>& writer = seat.session.writer();
  if (!writer) return;
  writer->Close(why);
  // A client that has stopped reading would hold its stream open for good.
  host_.PostAfter(kHangUpPatience, [weak = std::weak_ptr(writer)] {
    if (const auto stuck = weak.lock()) stuck->Abort();
  });
}

void WorldSessions::End(Seat& seat) {
  if (const EntityId avatar = seat.session.identity().avatar_id; avatar != 0) {
    const Command despawn = Despawn{avatar, /*if_present=*/true};
    host_.Apply({&despawn, 1}).IgnoreError();  // It fails only in a world that has closed.
  }
  host_.RequestPublish();  // So that its picture streams end, also in a paused world.
  --*session_count_;
  by_secret_.erase(seat.session.identity().secret);
  seats_.erase(uint64_t{seat.id});
}

absl::Status WorldSessions::Close(const v1::CloseSessionRequest& request) {
  Seat* seat = nullptr;
  if (request.has_id()) {
    const auto found = seats_.find(request.id());
    if (found == seats_.end()) {
      return NotFound("SESSION_NOT_FOUND", "world %s has no session with the id %d",
                      Quoted(host_.name()), request.id());
    }
    seat = found->second.get();
  } else {
    ORRERY_ASSIGN_OR_RETURN(seat, FindSeat(request.session()));
  }
  HangUp(*seat, request.has_id() ? MakeError(absl::StatusCode::kAborted, "SESSION_CLOSED",
                                             "an operator has closed this session")
                                 : absl::OkStatus());
  End(*seat);
  return absl::OkStatus();
}

absl::Status WorldSessions::List(const v1::ListSessionsRequest& request,
                                 v1::ListSessionsResponse* response) {
  ORRERY_ASSIGN_OR_RETURN(size_t room, PageSize(request.page_size()));
  ORRERY_ASSIGN_OR_RETURN(const uint64_t first, NumberInPageToken(request.page_token()));
  size_t bytes = 0;
  for (auto next = seats_.lower_bound(first); next != seats_.end(); ++next, --room) {
    Seat& seat = *next->second;
    if (room == 0 || bytes > kMaxPageBytes) {
      response->set_next_page_token(absl::StrCat(seat.id));
      break;
    }
    v1::SessionInfo& info = *response->add_sessions();
    info.set_id(seat.id);
    info.set_connected(seat.session.writer() != nullptr);
    info.set_encoding(seat.session.feed().options().encoding);
    *info.mutable_view() = seat.view;
    info.set_avatar(seat.session.identity().avatar);
    info.set_entity_count(seat.session.feed().interest().members().size());
    info.set_private_controller_count(seat.session.Controllers(host_.world()).size());
    info.set_sequence(seat.session.sequence());
    info.set_acknowledged(seat.session.acknowledged());
    info.set_bytes_sent(seat.session.bytes_sent());
    bytes += info.ByteSizeLong();
  }
  return absl::OkStatus();
}

void WorldSessions::Nudge(const Session& session) {
  if (host_.paused() && session.IsOwedUpdate(Now())) host_.RequestPublish();
}

void WorldSessions::OnWorldChanged(WorldHost& /*host*/) {
  sessions_.clear();
  for (const auto& [id, seat] : seats_) sessions_.push_back(&seat->session);
  const Moment moment = Now();
  Session::Publish(moment, digest_, sessions_);
  if (host_.paused()) PublishAgainIfOwed(moment);
}

// A paused world has no next tick to finish the job.
void WorldSessions::PublishAgainIfOwed(const Moment& moment) {
  bool waits_for_budget = false;
  for (Session* const session : sessions_) {
    if (!session->IsOwedUpdate(moment)) continue;
    // Before looking at the writer, so that it cannot become ready unnoticed.
    *wake_when_ready_ = true;
    if (!session->CanSend()) continue;
    if (session->HasBudgetAt(moment.wall_seconds)) {
      host_.RequestPublish();
    } else {
      waits_for_budget = true;
    }
  }
  if (!waits_for_budget || std::exchange(retry_scheduled_, true)) return;
  host_.PostAfter(kBudgetRetry, [self = weak_from_this()] {
    const auto sessions = self.lock();
    if (!sessions) return;
    sessions->retry_scheduled_ = false;
    sessions->host_.RequestPublish();
  });
}

void WorldSessions::OnWorldClosed(const absl::Status& why) {
  for (const auto& [id, seat] : seats_) {
    if (seat->session.writer()) seat->session.writer()->Close(why);
  }
  *session_count_ -= seats_.size();
  by_secret_.clear();
  seats_.clear();
  on_closed_();
}

Moment WorldSessions::Now() const {
  return {host_.world(), host_.incarnation(), host_.paused() ? 0 : host_.pace(),
          std::chrono::duration<double>(Clock::now().time_since_epoch()).count()};
}

}  // namespace orrery::server
