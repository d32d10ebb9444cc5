#include "server/host/sessions/replays.h"

#include <algorithm>
#include <utility>

#include "server/host/sessions/lookback.h"
#include "server/host/worlds/moments.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/math/time.h"

namespace orrery::server {

absl::StatusOr<std::optional<ReplayRecord>> Replays::RequestedBy(
    const v1::SubscribeRequest& request, const SessionRecord* record, bool of_player) {
  if (!request.has_at()) {
    if (!request.has_pace()) return std::nullopt;
    return InvalidArgument("CONFLICTING_FIELDS", "pace is for a replay; give at too");
  }
  v1::Moment at = request.at();
  // A client that comes back names the time that it last showed. That may have left the history
  // since, or have been lost in a crash, and the replay then goes on from the nearest that is left.
  if (!request.session().empty() && at.has_time() && !at.has_revision()) {
    const double now = host_.world().time();
    const double lookback = of_player ? options_.max_player_lookback_seconds : kNever;
    at.set_time(
        std::clamp(at.time(), std::max(host_.history().oldest().time, now - lookback), now));
  }
  ORRERY_ASSIGN_OR_RETURN(const Moment moment, MomentOf(host_, at));
  return NewReplay(record, moment, request.has_pace() ? request.pace() : 1, of_player);
}

absl::StatusOr<ReplayRecord> Replays::NewReplay(const SessionRecord* record, const Moment& moment,
                                                double pace, bool of_player) {
  const History& history = host_.history();
  ORRERY_RETURN_IF_ERROR(CheckReplayPace(pace));
  if (history.seconds() == 0) {
    return OutOfRange("OUT_OF_HISTORY", "world %s keeps no history; give it historySeconds",
                      Quoted(host_.name()));
  }
  const double lookback = of_player ? options_.max_player_lookback_seconds : kNever;
  if (of_player) ORRERY_RETURN_IF_ERROR(CheckLookback(history, moment, lookback));

  ReplayRecord replay{.clock = ReplayClock(history, moment, pace, lookback)};
  if (record != nullptr && record->replay) {
    replay.permit = record->replay->permit;
    return replay;
  }
  const size_t count = ++*count_;
  replay.permit = {nullptr, [counted = count_](void*) { --*counted; }};
  if (count <= options_.max_replays) return replay;
  return ResourceExhausted("TOO_MANY_REPLAYS",
                           "%d sessions are replaying; end one, or raise --max-replays",
                           options_.max_replays);
}

void Replays::Play(SessionRecord& record) {
  host_.RequestPublish();  // For the session's picture streams.
  if (!record.session.writer()) return;
  ReplayRecord& replay = *record.replay;
  replay.stream = std::make_shared<SessionReplay>(host_, record.session, replay.clock,
                                                  options_.max_replay_entities);
  replay.stream->Start();
}

void Replays::GoLive(SessionRecord& record) {
  if (!record.replay) return;
  record.replay.reset();
  record.session.EndReplay(host_.world().events().end());
  publisher_.PublishFirst(record.session);
  host_.RequestPublish();
}

absl::Status Replays::Control(SessionRecord& record, const v1::ControlReplayRequest& request,
                              v1::ControlReplayResponse* response) {
  if (request.live() == (request.has_at() || request.has_pace())) {
    return InvalidArgument("CONFLICTING_FIELDS", "give either live, or some of at and pace");
  }
  std::optional<ReplayRecord>& replay = record.replay;
  response->set_sequence(record.session.sequence() + 1);
  if (request.live()) {
    GoLive(record);
  } else if (replay && !request.has_at()) {
    ORRERY_RETURN_IF_ERROR(CheckReplayPace(request.pace()));
    if (replay->stream) replay->clock.Advance(WallSeconds());
    replay->clock.SetPace(request.pace());
  } else {
    ORRERY_ASSIGN_OR_RETURN(const Moment moment, request.has_at() ? MomentOf(host_, request.at())
                                                                  : host_.history().present());
    const double pace = request.has_pace() ? request.pace() : replay ? replay->clock.pace() : 1;
    ORRERY_ASSIGN_OR_RETURN(
        replay, NewReplay(&record, moment, pace, record.session.clearance().has_value()));
    Play(record);
  }
  // The answer promises an update, even if the request has changed nothing.
  if (record.session.sequence() < response->sequence()) {
    record.session.RequestHeartbeat();
    host_.RequestPublish();
  }
  response->set_time(replay ? replay->clock.moment().time : host_.world().time());
  return absl::OkStatus();
}

std::optional<Moment> Replays::ShownMoment(SessionRecord& record) {
  if (!record.replay) return std::nullopt;
  ReplayClock& clock = record.replay->clock;
  clock.Advance(WallSeconds());
  if (!record.replay->stream) clock.Stop();
  return clock.moment();
}

}  // namespace orrery::server
