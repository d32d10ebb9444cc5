#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "proto/wire/compact/deltas.h"
#include "sim/world/world.h"

namespace orrery::server {

// The work on a world's entities that all its clients share, done once in a round of updates and
// only for entities that somebody sees. A round is Begin; Want, from any threads; Refresh; and then
// the rest, from any threads. The world does not change meanwhile.
class Digest {
 public:
  // It outlives its entity: the next in the slot just looks like a change in everything.
  struct Entry {
    uint64_t moved = 0;        // As in Stamps.
    uint64_t redescribed = 0;  // The revision at which its identity, controller or scale changed.
    // The entity's track for a client that has had every step, how many steps that is, and the code
    // of the last.
    uint32_t steps = 0;
    bool off_grid = false;
    // In ENCODING_PREDICTED: whether the client works out its transform; and the last revision at
    // which some client worked out a child's from it, so that it could not be rounded.
    bool evaluated = false;
    uint64_t carried = 0;
    wire::StepCode code;
    wire::Track track;

    glm::dvec3 scale{1};
    uint64_t classified = 0;  // The revision that `evaluated` is from.
  };

  void Begin(const World& world);
  void Want(Slot slot) { std::atomic_ref(wanted_[slot]).store(1, std::memory_order_relaxed); }
  // Readers want the events from `first_event` on.
  void Refresh(const World& world, bool predicted, uint64_t first_event);

  // Of a slot that was wanted.
  const Entry& operator[](Slot slot) const { return entries_[slot]; }
  // As in describe.h, for the shared state.
  const std::string& Description(const World& world, Slot slot, bool with_placement);
  const std::string& Joints(const World& world, Slot slot);

  // The numbers of the events that name an entity, in order.
  std::span<const uint64_t> EventsOf(EntityId id) const;

 private:
  enum class Part : uint8_t { kDescription, kDescriptionWithPlacement, kJoints };

  // Parts are made when first asked for, because a client with a backlog sends few of those that it
  // wants. The locks are many so that threads rarely meet.
  struct Shard {
    std::mutex mutex;
    absl::node_hash_map<std::pair<Slot, Part>, std::string> parts;
  };

  void Classify(const World& world, Slot slot);
  const std::string& Serialized(const World& world, Slot slot, Part part);
  void IndexEvents(const EventLog& log, uint64_t first);

  std::vector<Entry> entries_;   // By slot.
  std::vector<uint8_t> wanted_;  // By slot.
  std::array<Shard, 32> shards_;
  absl::flat_hash_map<EntityId, absl::InlinedVector<uint64_t, 2>> events_;
};

}  // namespace orrery::server
