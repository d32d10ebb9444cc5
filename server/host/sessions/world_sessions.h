#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/access/rate_limiter.h"
#include "server/host/sessions/departures.h"
#include "server/host/sessions/publisher.h"
#include "server/host/sessions/session.h"
#include "server/host/sessions/session_replay.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/world_host.h"
#include "server/metrics/metrics.h"
#include "sim/rules/move_limiter.h"

namespace orrery::server {

// The sessions of one world: when they start, resume and end. All of it belongs to the world's
// strand.
class WorldSessions final : public WorldWatcher,
                            public std::enable_shared_from_this<WorldSessions> {
 public:
  // The two counts are the whole server's. `on_closed` is called when the world closes.
  WorldSessions(WorldHost& host, const SessionOptions& options,
                std::shared_ptr<std::atomic<size_t>> session_count,
                std::shared_ptr<std::atomic<size_t>> replay_count,
                absl::AnyInvocable<void()> on_closed);

  absl::StatusOr<Session*> Find(std::string_view secret);

  absl::Status Subscribe(const v1::SubscribeRequest& request, std::shared_ptr<UpdateWriter> writer,
                         const std::optional<Player>& player, const TakeSessionPermit& take_permit);
  absl::StatusOr<Receipt> Apply(std::string_view secret, std::span<const Command> commands,
                                const std::string& request_id);
  absl::StatusOr<Session*> UpdateView(const v1::UpdateViewRequest& request);
  absl::Status ControlReplay(const v1::ControlReplayRequest& request,
                             v1::ControlReplayResponse* response);
  absl::StatusOr<std::optional<Moment>> ReplayedMomentOf(std::string_view secret);
  absl::Status List(const v1::ListSessionsRequest& request, v1::ListSessionsResponse* response);
  absl::Status Close(const v1::CloseSessionRequest& request);

  Publisher& publisher() { return publisher_; }

  void OnWorldChanged(WorldHost& host) override;
  void OnWorldClosed(const absl::Status& why) override;
  bool has_audience() const override { return !records_.empty(); }

 private:
  // This is more than an ApplyStream can leave unanswered.
  static constexpr size_t kMaxReceipts = 256;

  // Where a session stands in the history. It outlasts a stream.
  struct ReplayRecord {
    ReplayClock clock;
    std::shared_ptr<void> permit;           // Of --max-replays.
    std::shared_ptr<SessionReplay> stream;  // Null while the session is detached.
  };

  // A session, with what is needed to list it and to resume it.
  struct SessionRecord {
    explicit SessionRecord(uint64_t id, Session::Identity identity)
        : id(id), session(std::move(identity)) {}

    uint64_t id;
    Session session;
    v1::View view;  // As the client gave it.
    Receipts receipts{kMaxReceipts};
    bool resumable = false;
    uint64_t streams = 0;  // Numbers its streams, so that the end of an earlier one is ignored.
    std::shared_ptr<void> permit;  // Of its caller's quota.
    std::optional<ReplayRecord> replay;
    Counted counted{Metrics().sessions};
    // Only a player that has rules has these two.
    std::shared_ptr<const PlayerRules> rules;
    std::optional<MoveLimiter> limiter;
  };

  absl::StatusOr<SessionRecord*> FindRecord(std::string_view secret);
  absl::StatusOr<SessionRecord*> Start(const v1::SubscribeRequest& request,
                                       const std::optional<Player>& player,
                                       const TakeSessionPermit& take_permit);
  absl::StatusOr<EntityId> SpawnAvatar(const v1::Spawn& message, const std::string& name,
                                       const std::optional<Player>& player);
  void SetRules(SessionRecord& record, std::shared_ptr<const PlayerRules> rules);
  absl::StatusOr<Receipt> ApplyChecked(SessionRecord& record, std::span<const Command> commands);
  absl::Status CountMessages(const SessionRecord& record, size_t count);
  void StopSteering(const SessionRecord& record);
  static void SetView(SessionRecord& record, const v1::View& message, View view);
  void Attach(SessionRecord& record, Session::Stream stream);

  // These are in world_replays.cc. `record` is null for a session that has yet to start.
  absl::StatusOr<std::optional<ReplayRecord>> ReplayOf(const v1::SubscribeRequest& request,
                                                       const SessionRecord* record, bool of_player);
  absl::StatusOr<ReplayRecord> NewReplay(const SessionRecord* record, const Moment& moment,
                                         double pace, bool of_player);
  void PlayReplay(SessionRecord& record);
  void GoLive(SessionRecord& record);

  void ScheduleHeartbeat(const SessionRecord& record, WallClock::duration period);
  void OnStreamGone(uint64_t id, uint64_t stream);
  SessionRecord* RecordOnStream(uint64_t id, uint64_t stream);
  void CloseStream(SessionRecord& record, const absl::Status& why);
  void End(SessionRecord& record);
  void Describe(SessionRecord& record, v1::SessionInfo& info) const;

  WorldHost& host_;
  SessionOptions options_;
  std::shared_ptr<std::atomic<size_t>> session_count_;
  std::shared_ptr<std::atomic<size_t>> replay_count_;
  absl::AnyInvocable<void()> on_closed_;

  absl::btree_map<uint64_t, std::unique_ptr<SessionRecord>> records_;
  absl::flat_hash_map<std::string, SessionRecord*> by_secret_;
  uint64_t last_id_ = 0;
  Publisher publisher_{host_};
  Departures departures_;
  RateLimiter message_rates_{options_.max_message_rate};  // By the avatar's name.
  std::vector<Session*> sessions_;                        // Kept between ticks for its memory.
};

}  // namespace orrery::server
