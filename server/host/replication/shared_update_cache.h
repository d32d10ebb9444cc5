#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "proto/wire/compact/deltas.h"
#include "server/host/replication/description_cache.h"
#include "server/host/replication/event_index.h"
#include "server/host/replication/index_set.h"
#include "server/host/replication/options.h"
#include "server/host/replication/slot_map.h"
#include "sim/base/large_vector.h"
#include "sim/world/observer.h"

namespace orrery::server {

// The work on a world's entities that all its clients share. It is done once in a round of updates,
// and only for entities that may be news to somebody. A round is BeginRound, the Want methods and
// Refresh, on one thread; and then the rest, on any. The world does not change meanwhile.
class SharedUpdateCache {
 public:
  // All that a client needs of an entity that only moves, in one cache line. It outlives its
  // entity: the next one in the slot looks like a change in everything.
  struct alignas(64) Entry {
    // The entity's track for a client that has had every step, the code of the last step, and the
    // number of steps.
    wire::Track track;
    wire::StepCode code;
    uint32_t steps = 0;
    uint32_t description_version : 28 =
        0;  // Rises when its scale or a part but its placement does.
    bool off_grid : 1 = false;
    bool moving : 1 = false;  // Whether time alone can change its transform.
    // These two are for ENCODING_PREDICTED: whether the client works out the entity's transform,
    // and whether it does so from a parent's transform that the server sends.
    bool evaluated : 1 = false;
    bool needs_exact_parent : 1 = false;
  };
  static_assert(sizeof(Entry) == 64);

  void BeginRound(const World& world);
  // The round's transforms. Surveys have theirs resolved before the Want methods are called.
  TransformCache& transforms() { return transforms_; }
  // Reading a transform costs an evaluation, so it is not read for a `predicted` client that
  // evaluates the entity itself.
  void Want(Slot slot, bool predicted) {
    wanted_.Insert(slot);
    if (!predicted) transforms_wanted_.Insert(slot);
  }
  // Each client of the round calls it once. It is sent the events from `first_event` on.
  void WantStream(const ReplicationOptions& options, uint64_t first_event);
  void Refresh(const World& world);

  // These are for a slot that was wanted.

  const Entry& operator[](Slot slot) const { return entries_[rows_[slot]]; }
  // Starts to load what it takes to find the entry.
  void PrefetchRow(Slot slot) const { rows_.Prefetch(slot); }
  // In ENCODING_PREDICTED: whether some client works out a child's transform from this one, which
  // therefore may not be rounded.
  bool HasEvaluatedChild(Slot slot) const {
    return samples_[rows_[slot]].child_revision == revision_;
  }

  DescriptionCache& descriptions() { return descriptions_; }
  const EventIndex& events(bool with_markers) const {
    return with_markers ? all_events_ : events_without_markers_;
  }

  // Between rounds, the entries that no client needs are freed: Mark the slot of every member of
  // every client, and then Sweep. That is due whenever the entries have grown by half.
  bool IsSweepDue() const { return rows_.size() > sweep_at_; }
  void Mark(Slot slot) { rows_.Mark(slot); }
  void Sweep();

  size_t entry_count() const { return rows_.size(); }
  // How many entities the last round looked at.
  size_t wanted_count() const { return wanted_slots_.size(); }

 private:
  // What an entry was last made from.
  struct Sample {
    uint64_t revision = 0;
    glm::dvec3 scale{1};
    uint64_t classified_revision = 0;  // At which `evaluated` was worked out.
    uint64_t child_revision = 0;       // The last at which a child needed it to be exact.
  };

  // What the round's clients have asked for, besides slots.
  struct Demand {
    bool predicted = false;
    uint64_t first_event = UINT64_MAX;
    uint64_t first_event_without_markers = UINT64_MAX;
  };

  void AddMissingRows();
  void RefreshEvents(const EventLog& log);
  void SampleTransforms(const World& world, std::span<const Slot> slots);
  void Classify(const World& world, Slot slot);
  void SampleTransform(const Observer& observer, Slot slot);

  SlotMap rows_;  // Of the next two.
  LargeVector<Entry> entries_;
  LargeVector<Sample> samples_;
  size_t sweep_at_ = 0;

  // By slot.
  IndexSet wanted_;
  IndexSet transforms_wanted_;

  uint64_t revision_ = 0;  // The world's, in this round.
  uint64_t previous_revision_ = 0;
  Demand demand_;
  TransformCache transforms_;
  std::vector<Slot> wanted_slots_;   // In order, so that the world's arrays are read forward.
  std::vector<Slot> sampled_slots_;  // Those of them that are sampled last.
  DescriptionCache descriptions_;
  EventIndex all_events_;
  EventIndex events_without_markers_;
};

}  // namespace orrery::server
