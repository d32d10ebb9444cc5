#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "orrery/v1/session.pb.h"
#include "server/host/replication/digest.h"
#include "sim/interest/interest.h"
#include "sim/interest/private_animations.h"

namespace orrery::server {

struct FeedOptions {
  // A looping clip would not be free if its markers came unasked.
  bool WantsMarkers() const { return markers.value_or(encoding != v1::ENCODING_PREDICTED); }

  v1::Encoding encoding = v1::ENCODING_PLAIN;
  bool posed_joints = false;
  std::optional<bool> markers;
};

// What one update may hold. It can pass `bytes` by one entity's news, and by `left` and `events`.
struct Allowance {
  size_t bytes = SIZE_MAX;
  size_t descriptions = SIZE_MAX;  // `entered` and `changed`, which take the most time.
  bool rings = true;               // Whether the view's rings hold moves back.
};

// Keeps one client in step with a world. It holds what the client was last sent and no queue, so
// its size depends on the view, never on how far behind the client is. Feeds may work in parallel.
class Feed {
 public:
  // `avatar` is always in view; 0 is none.
  explicit Feed(EntityId avatar = 0) : interest_(avatar) {}

  const Interest& interest() const { return interest_; }
  void SetView(View view) { interest_.SetView(std::move(view)); }
  void SetClearance(Clearance clearance) { interest_.SetClearance(std::move(clearance)); }
  const PrivateAnimations& animations() const { return animations_; }
  PrivateAnimations& animations() { return animations_; }
  const FeedOptions& options() const { return options_; }
  uint64_t next_event() const { return next_event_; }

  // For a new stream, whose client holds nothing.
  void Restart(const FeedOptions& options, uint64_t next_event);

  // Finds what is in view now.
  void Survey(const World& world);
  // Tells the digest which entities Write will ask about. Call it after Survey.
  void Declare(Digest& digest) const;
  // Fills in an update's entities and events, `synced` and `backlog`, and takes them as delivered.
  // Shared parts go in already serialised, so `update` has to be serialised before it can be read.
  void Write(const World& world, Digest& digest, const Allowance& allowance,
             v1::SessionUpdate& update);

 private:
  class Writer;

  // What the client knows of a member.
  struct Sent {
    uint64_t description = 0;  // Which it has.
    uint64_t moved = 0;        // The world's revision when it last got an unrounded transform.
    double time = 0;           // The world time of its last news.
    uint32_t steps = 0;        // The digest's, when it last got a delta.
    uint32_t edition = 0;      // Of its private controller.
    uint32_t waited = 0;
    bool rounded = false;  // Whether its transform is the point of `track`.
    bool in_step = false;  // Whether `track` is the digest's as of `steps`.
    bool evaluated = false;
    bool pose_is_final = true;
    wire::Track track;
  };

  Interest interest_;
  PrivateAnimations animations_;
  FeedOptions options_;
  std::vector<Sent> sent_;  // In the roster's order.
  // The transforms that were sent for members which hang from privately animated joints.
  absl::flat_hash_map<EntityId, Transform> private_places_;
  absl::flat_hash_map<Slot, uint32_t> waiting_to_enter_;  // For how many updates.
  uint64_t next_event_ = 1;
  uint32_t updates_before_sync_ = 0;
  bool synced_ = false;
};

}  // namespace orrery::server
