#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/v1/session.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/replication/replicator.h"
#include "sim/interest/byte_budget.h"

namespace orrery::server {

using UpdateWriter = StreamWriter<v1::SessionUpdate>;

// How long a running world leaves a client with FEATURE_QUIET_TICKS without an update.
inline constexpr double kHeartbeatSeconds = 1;

// The steady clock that a running server gives to sessions.
double WallSeconds();

// The world and its clock, for one round of updates.
struct PublishContext {
  // What a replay reports in place of the numbers that its PastWorld counts for itself.
  struct Replayed {
    uint64_t revision = 0;
    uint64_t last_event = 0;
  };

  const World& world;
  uint64_t incarnation = 0;
  double pace = 1;          // 0 while it is paused.
  double wall_seconds = 0;  // On any steady clock.
  std::optional<Replayed> replayed;
};

// One client's view of a world, and what the client has been sent. It may outlive a stream and get
// another. It has no clock and no thread: its owner says when to send.
class Session {
 public:
  struct Identity {
    std::string secret;
    std::string avatar;  // Empty, and 0, for none.
    EntityId avatar_id = 0;
  };

  struct Stream {
    std::shared_ptr<UpdateWriter> writer;
    ReplicationOptions options;
    uint32_t max_unacknowledged = 0;  // 0: no limit.
    uint64_t next_event = 1;
    bool reset = false;               // The client asked for a session that has ended.
    std::optional<double> max_speed;  // Of a player's rules, to tell the client.
  };

  explicit Session(Identity identity)
      : identity_(std::move(identity)), replicator_(identity_.avatar_id, identity_.avatar) {}

  // Sends an update to each of `sessions` that is owed one and can take it, in parallel.
  static void Publish(const PublishContext& context, SharedUpdateCache& cache,
                      std::span<Session* const> sessions);

  // Frees what `cache` holds of entities that have left every view, if that is due. `sessions` are
  // all that use it.
  static void TrimCache(SharedUpdateCache& cache, std::span<Session* const> sessions);

  // Starts a stream, whose client holds nothing. The view and the private controllers are kept.
  void Attach(Stream stream);
  void Detach();

  // These start the stream again from nothing. From the first until the second, or until another
  // stream, publish it with a PastWorld, which may be a new one after each StartReplay.
  void StartReplay();
  void EndReplay(uint64_t next_event);
  bool replaying() const { return replay_replicator_.has_value(); }
  // For a replay, to know what its PastWorld needs. The ids are sorted.
  std::optional<Region> SearchRegionIn(const World& past) { return sender().SearchRegionIn(past); }
  std::vector<EntityId> MemberIds() const;

  void SetView(View view);
  // Limits the session to what a player may see.
  void SetClearance(Clearance clearance);
  absl::Status Animate(const World& world, Slot slot, std::span<const ControllerEdit> edits,
                       size_t max_controllers);
  void Release(const World& world, EntityId id);
  absl::Status Acknowledge(uint64_t sequence);
  // Makes the client be owed an update, even if nothing has changed.
  void RequestHeartbeat() { heartbeat_due_ = true; }

  // Whether the world has changed since the last round that served the client, or news is waiting.
  bool IsOwedUpdate(const PublishContext& context) const;
  // Whether the transport and the acknowledgement window would take an update.
  bool CanSend() const;
  bool HasBudgetAt(double wall_seconds) { return budget_.AllowanceAt(wall_seconds) > 0; }

  // These give the present, however far behind the client is.
  const PrivateControllers& Controllers(const World& world);
  const Interest& Survey(const World& world);
  // The world through the private controllers, confined to the view for a player. It is valid
  // until the world or the session changes, or this is called again.
  Observer Observe(const World& world);

  const std::optional<Clearance>& clearance() const { return replicator_.interest().clearance(); }

  const Identity& identity() const { return identity_; }
  // Null while detached.
  const std::shared_ptr<UpdateWriter>& writer() const { return stream_.writer; }
  // The one that writes the stream.
  const Replicator& replicator() const { return replaying() ? *replay_replicator_ : replicator_; }
  uint64_t sequence() const { return sequence_; }
  uint64_t acknowledged() const { return acknowledged_; }
  uint64_t bytes_sent() const { return bytes_sent_; }
  // Rises with each change to the view or the private controllers.
  uint64_t edits() const { return edits_; }

 private:
  // If none of these has changed, the client lacks nothing but its backlog.
  struct Inputs {
    bool operator==(const Inputs&) const = default;

    uint64_t revision = 0;
    uint64_t edits = 0;
    double pace = 0;
  };

  // The last round that served this stream, with an update or with a quiet tick.
  struct LastRound {
    Inputs inputs;
    uint64_t tick = 0;
    bool has_backlog = false;
  };

  Replicator& sender() { return replaying() ? *replay_replicator_ : replicator_; }
  void StartAgain();
  Inputs InputsOf(const PublishContext& context) const {
    return {context.world.revision(), edits_, context.pace};
  }
  void WriteUpdate(const PublishContext& context, SharedUpdateCache& cache);
  bool MayStayQuiet(const PublishContext& context) const;
  void WriteAvatarDespawned(const World& world);
  void WriteHeader(const PublishContext& context, const Replicator::Progress& progress);
  // That the session sees the entities which `edits` aim constraints at.
  absl::Status CheckTargets(const World& world, std::span<const ControllerEdit> edits);
  void WriteStreamHeader(const World& world);
  void SendUpdate();

  Identity identity_;
  Stream stream_;
  // The first is always of the present, for the session's reads. In a replay it has no members.
  Replicator replicator_;
  std::optional<Replicator> replay_replicator_;
  std::vector<Slot> observed_;
  std::optional<v1::SessionUpdate> update_;  // Between being written and being sent.
  ByteBudget budget_;
  std::optional<LastRound> last_round_;
  bool heartbeat_due_ = false;
  bool told_of_despawn_ = false;    // In this stream, of the avatar's.
  double last_update_seconds_ = 0;  // Wall time.
  uint64_t missed_events_ = 0;      // Since the last update.
  uint64_t edits_ = 0;
  uint64_t sequence_ = 0;
  uint64_t acknowledged_ = 0;
  uint64_t bytes_sent_ = 0;
};

}  // namespace orrery::server
