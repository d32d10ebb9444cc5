#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/host/sessions/session.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/world_host.h"
#include "server/metrics/metrics.h"

namespace orrery::server {

// The sessions of one world: when they start and end, and when they are sent updates. All of it
// belongs to the world's strand.
class WorldSessions final : public WorldWatcher,
                            public std::enable_shared_from_this<WorldSessions> {
 public:
  // `session_count` is the whole server's. `on_closed` is called when the world closes.
  WorldSessions(WorldHost& host, const SessionOptions& options,
                std::shared_ptr<std::atomic<size_t>> session_count,
                absl::AnyInvocable<void()> on_closed);

  absl::StatusOr<Session*> Find(std::string_view secret);

  absl::Status Subscribe(const v1::SubscribeRequest& request, std::shared_ptr<UpdateWriter> writer,
                         const std::optional<Player>& player);
  absl::StatusOr<Receipt> Apply(std::string_view secret, std::span<const Command> commands,
                                const std::string& request_id);
  absl::StatusOr<Session*> UpdateView(const v1::UpdateViewRequest& request);
  absl::Status List(const v1::ListSessionsRequest& request, v1::ListSessionsResponse* response);
  absl::Status Close(const v1::CloseSessionRequest& request);

  // For after a change to `session`. A running world needs no nudge: its next tick will do.
  void Nudge(const Session& session);

  void OnWorldChanged(WorldHost& host) override;
  void OnWorldClosed(const absl::Status& why) override;
  bool has_audience() const override { return !seats_.empty(); }

 private:
  // More than an ApplyStream can leave unanswered.
  static constexpr size_t kMaxReceipts = 256;

  // A session, with what it takes to keep it.
  struct Seat {
    explicit Seat(uint64_t id, Session::Identity identity) : id(id), session(std::move(identity)) {}

    uint64_t id;
    Session session;
    v1::View view;  // As the client gave it.
    Receipts receipts{kMaxReceipts};
    bool resumable = false;
    uint64_t streams = 0;  // How many it has had, which tells news of an earlier one apart.
    Counted counted{Metrics().sessions};
  };

  absl::StatusOr<Seat*> FindSeat(std::string_view secret);
  absl::StatusOr<Seat*> Start(const v1::SubscribeRequest& request,
                              const std::optional<Player>& player);
  absl::StatusOr<EntityId> SpawnAvatar(const v1::Spawn& message, const std::string& name);
  absl::StatusOr<View> CheckView(const v1::View& message, const std::string& avatar,
                                 bool of_player) const;
  static void SetView(Seat& seat, const v1::View& message, View view);
  void Attach(Seat& seat, Session::Stream stream);
  void OnStreamGone(uint64_t id, uint64_t stream);
  Seat* SeatOnStream(uint64_t id, uint64_t stream);
  void HangUp(Seat& seat, const absl::Status& why);
  void End(Seat& seat);

  Moment Now() const;
  void PublishAgainIfOwed(const Moment& moment);

  WorldHost& host_;
  SessionOptions options_;
  std::shared_ptr<std::atomic<size_t>> session_count_;
  absl::AnyInvocable<void()> on_closed_;

  absl::btree_map<uint64_t, std::unique_ptr<Seat>> seats_;
  absl::flat_hash_map<std::string, Seat*> by_secret_;
  uint64_t last_id_ = 0;
  Digest digest_;
  std::vector<Session*> sessions_;  // Kept between ticks for its memory.
  // Set while the world is paused and an update is owed: then a writer that becomes ready has to
  // wake the strand. At other times that would be a wasted task for each client and tick.
  std::shared_ptr<std::atomic<bool>> wake_when_ready_ = std::make_shared<std::atomic<bool>>(false);
  bool retry_scheduled_ = false;
};

}  // namespace orrery::server
