#pragma once

#include <absl/container/node_hash_map.h>

#include <array>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "proto/wire/compact/deltas.h"
#include "server/host/replication/event_index.h"
#include "sim/world/world.h"

namespace orrery::server {

// The work on a world's entities that all its clients share, done once in a round of updates and
// only for entities that somebody sees. A round is Begin, Want and Refresh; and then the rest, from
// any threads. The world does not change meanwhile.
class Digest {
 public:
  // All that a client needs of an entity that only moves, in one cache line. It outlives its
  // entity: the next in the slot just looks like a change in everything.
  struct alignas(64) Entry {
    // The entity's track for a client that has had every step, the code of the last, and how many
    // steps that is.
    wire::Track track;
    wire::StepCode code;
    uint32_t steps = 0;
    uint32_t descriptions : 30 = 0;  // Counts the changes to its identity, controller or scale.
    bool off_grid : 1 = false;
    bool evaluated : 1 = false;  // In ENCODING_PREDICTED: the client works out its transform.
  };
  static_assert(sizeof(Entry) == 64);

  void Begin(const World& world);
  void Want(Slot slot) { wanted_[slot / 64] |= uint64_t{1} << (slot % 64); }
  // Readers want the events from `first_event` on.
  void Refresh(const World& world, bool predicted, uint64_t first_event);

  // Of a slot that was wanted.
  const Entry& operator[](Slot slot) const { return entries_[slot]; }
  // In ENCODING_PREDICTED: whether some client works out a child's transform from this one, so that
  // it may not be rounded.
  bool Carries(const World& world, Slot slot) const {
    return predictions_[slot].carried == world.revision();
  }
  // As in describe.h, for the shared state.
  const std::string& Description(const World& world, Slot slot, bool with_placement);
  const std::string& Joints(const World& world, Slot slot);

  const EventIndex& events() const { return events_; }

 private:
  enum class Part : uint8_t { kDescription, kDescriptionWithPlacement, kJoints };

  // What an entry was last made from.
  struct Source {
    uint64_t revision = 0;
    glm::dvec3 scale{1};
  };

  struct Prediction {
    uint64_t classified = 0;  // The revision that `evaluated` is from.
    uint64_t carried = 0;     // The last at which it carried an evaluated child.
  };

  // Parts are made when first asked for, because a client with a backlog sends few of those that it
  // wants. The locks are many so that threads rarely meet.
  struct Shard {
    std::mutex mutex;
    absl::node_hash_map<std::pair<Slot, Part>, std::string> parts;
  };

  void Refresh(const World& world, std::span<const Slot> slots, bool predicted);
  void Follow(const World& world, Slot slot);
  void Classify(const World& world, Slot slot);
  const std::string& Serialized(const World& world, Slot slot, Part part);

  // By slot.
  std::vector<Entry> entries_;
  std::vector<Source> sources_;
  std::vector<Prediction> predictions_;  // Empty until a client predicts.
  std::vector<uint64_t> wanted_;         // A bit each.

  std::vector<Slot> wanted_slots_;  // In order, so that the arrays are read forward.
  std::array<Shard, 32> shards_;
  EventIndex events_;
};

}  // namespace orrery::server
