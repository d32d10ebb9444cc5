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

#include "server/host/sessions/avatars.h"
#include "server/host/sessions/publisher.h"
#include "server/host/sessions/replays.h"
#include "server/host/sessions/session_record.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/world_host.h"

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
  absl::StatusOr<SessionRecord*> FindRecord(std::string_view secret);
  absl::StatusOr<SessionRecord*> Start(const v1::SubscribeRequest& request,
                                       const std::optional<Player>& player,
                                       const TakeSessionPermit& take_permit);
  void Attach(SessionRecord& record, Session::Stream stream);
  void ScheduleHeartbeat(const SessionRecord& record, WallClock::duration period);
  void OnStreamGone(uint64_t id, uint64_t stream);
  SessionRecord* RecordOnStream(uint64_t id, uint64_t stream);
  void CloseStream(SessionRecord& record, const absl::Status& why);
  void End(SessionRecord& record);

  WorldHost& host_;
  SessionOptions options_;
  std::shared_ptr<std::atomic<size_t>> session_count_;
  absl::AnyInvocable<void()> on_closed_;

  absl::btree_map<uint64_t, std::unique_ptr<SessionRecord>> records_;
  absl::flat_hash_map<std::string, SessionRecord*> by_secret_;
  uint64_t last_id_ = 0;
  Publisher publisher_{host_};
  Avatars avatars_{host_, options_};
  Replays replays_;
  std::vector<Session*> sessions_;  // Kept between ticks for its memory.
};

}  // namespace orrery::server
