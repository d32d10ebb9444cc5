#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "orrery/v1/session.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/replication/feed.h"
#include "sim/interest/budget.h"

namespace orrery::server {

using UpdateWriter = StreamWriter<v1::SessionUpdate>;

// A world as a round of updates finds it.
struct Moment {
  const World& world;
  uint64_t incarnation = 0;
  double pace = 1;          // 0 while it is paused.
  double wall_seconds = 0;  // On any steady clock.
};

// One client's place in a world. It may outlive a stream and get another. It knows no clock and no
// thread: whoever owns it says when to send.
class Session {
 public:
  struct Identity {
    std::string secret;
    std::string avatar;  // Empty, and 0, for none.
    EntityId avatar_id = 0;
  };

  struct Stream {
    std::shared_ptr<UpdateWriter> writer;
    FeedOptions feed;
    uint32_t max_unacknowledged = 0;  // 0: no limit.
    uint64_t next_event = 1;
    bool reset = false;  // The client asked for a session that has ended.
  };

  explicit Session(Identity identity)
      : identity_(std::move(identity)), feed_(identity_.avatar_id) {}

  // Gives each of `sessions` that can take an update and is owed one its next, in parallel.
  static void Publish(const Moment& moment, Digest& digest, std::span<Session* const> sessions);

  // The client starts from nothing, and the view and private controllers carry on.
  void Attach(Stream stream);
  void Detach();

  void SetView(View view);
  // Makes it a player's.
  void SetClearance(Clearance clearance) { feed_.SetClearance(std::move(clearance)); }
  absl::Status Animate(const World& world, Slot slot, std::span<const ControllerEdit> edits,
                       size_t max_controllers);
  void Release(const World& world, EntityId id);
  absl::Status Acknowledge(uint64_t sequence);

  // Whether the client lacks something of `moment`.
  bool IsOwedUpdate(const Moment& moment) const;
  // Whether the transport and the acknowledgement window would take an update.
  bool CanSend() const;
  bool HasBudgetAt(double wall_seconds) { return budget_.AllowanceAt(wall_seconds) > 0; }

  // As of now, however far behind the client is.
  const PrivateControllers& Controllers(const World& world);
  const Interest& Look(const World& world);
  // Through its private controllers; and if it is a player's, confined to what it sees. It is valid
  // until the world or the session changes, or this is called again.
  Observer Observe(const World& world);

  const std::optional<Clearance>& clearance() const { return feed_.interest().clearance(); }

  const Identity& identity() const { return identity_; }
  // Null while detached.
  const std::shared_ptr<UpdateWriter>& writer() const { return stream_.writer; }
  const Feed& feed() const { return feed_; }
  uint64_t sequence() const { return sequence_; }
  uint64_t acknowledged() const { return acknowledged_; }
  uint64_t bytes_sent() const { return bytes_sent_; }
  // Rises with each change to the view or the private controllers.
  uint64_t edits() const { return edits_; }

 private:
  // What the stream's last update went by.
  struct Told {
    bool operator==(const Told&) const = default;

    uint64_t revision = 0;
    uint64_t edits = 0;
    double pace = 0;
  };

  void WriteUpdate(const Moment& moment, Digest& digest);
  void WriteHeader(const Moment& moment, v1::SessionUpdate& update);

  Identity identity_;
  Stream stream_;
  Feed feed_;
  std::vector<Slot> observed_;
  v1::SessionUpdate update_;  // Between being written and being sent.
  Budget budget_;
  std::optional<Told> told_;
  bool has_backlog_ = false;
  uint64_t edits_ = 0;
  uint64_t sequence_ = 0;
  uint64_t acknowledged_ = 0;
  uint64_t bytes_sent_ = 0;
};

}  // namespace orrery::server
