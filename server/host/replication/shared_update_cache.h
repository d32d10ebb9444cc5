#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "proto/wire/compact/deltas.h"
#include "server/host/replication/description_cache.h"
#include "server/host/replication/event_index.h"
#include "server/host/replication/index_set.h"
#include "server/host/replication/options.h"
#include "server/host/replication/row_map.h"
#include "server/host/replication/segment_table.h"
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

  // What a client reads of an entity, apart from its description.
  enum class Need : uint8_t {
    kPrediction,  // Nothing if the client evaluates the entity, and otherwise as kGridPoint.
    kGridPoint,   // Its entry.
    kTransform,   // Its entry, and its exact transform from transforms().
  };

  void BeginRound(const World& world);
  // The round's transforms. Surveys have theirs resolved before the Want methods are called.
  TransformCache& transforms() { return transforms_; }
  // For an entity that the client holds, and for one that is about to enter its view.
  void Want(Row row, Need need) { wanted_[static_cast<size_t>(need)].Insert(row); }
  void WantEntrant(Slot slot, Need need) { entrants_.emplace_back(slot, need); }
  // Each client of the round calls it once. It is sent the events from `first_event` on.
  void WantStream(const ReplicationOptions& options, uint64_t first_event);
  void Refresh(const World& world);

  // These are for an entity that was wanted.

  // It stays the same for as long as a client holds the entity.
  Row RowOf(Slot slot) const { return rows_.RowOf(slot); }
  const Entry& AtRow(Row row) const { return entries_[row]; }
  const Entry& operator[](Slot slot) const { return entries_[RowOf(slot)]; }
  // The last revision at which its transform may have changed.
  uint64_t MovedAt(Row row) const {
    return std::max(samples_[row].moved, segments_.Has(row) ? last_tick_ : 0);
  }
  // In ENCODING_PREDICTED: whether some client works out a child's transform from this one, which
  // therefore may not be rounded.
  bool HasEvaluatedChild(Slot slot) const {
    return samples_[RowOf(slot)].child_revision == revision_;
  }

  DescriptionCache& descriptions() { return descriptions_; }
  const EventIndex& events(bool with_markers) const {
    return with_markers ? all_events_ : events_without_markers_;
  }

  // Between rounds, the entries that no client needs are freed: Mark the row of every member of
  // every client, and then Sweep. That is due whenever the entries have grown by half.
  bool IsSweepDue() const { return rows_.size() > sweep_at_; }
  void Mark(Row row) { rows_.Mark(row); }
  void Sweep();

  size_t entry_count() const { return rows_.size(); }
  // How many entities the last round looked at.
  size_t wanted_count() const { return wanted_count_; }

 private:
  // What an entry was last made from.
  struct Sample {
    uint64_t revision = 0;
    uint64_t moved = 0;
    glm::dvec3 scale{1};
    uint64_t classified_revision = 0;  // At which `evaluated` was worked out.
    uint64_t child_revision = 0;       // The last at which a child needed it to be exact.
  };

  // What the round's clients have asked for, besides entities.
  struct Demand {
    uint64_t first_event = UINT64_MAX;
    uint64_t first_event_without_markers = UINT64_MAX;
  };

  IndexSet& Wanted(Need need) { return wanted_[static_cast<size_t>(need)]; }
  void AddEntrants();
  Row AddRow(Slot slot);
  size_t ClassifyPredicted(const World& world);
  void Classify(const World& world, Row row);
  void StepWalkers(const World& world);
  void SampleOthers(const World& world);
  void SampleTransforms(const World& world, std::span<const Slot> slots);
  void SampleTransform(const Observer& observer, Slot slot);
  void RefreshEvents(const EventLog& log);

  RowMap rows_;
  // By row.
  LargeVector<Entry> entries_;
  LargeVector<Sample> samples_;
  SegmentTable segments_;
  size_t sweep_at_ = 0;

  uint64_t revision_ = 0;  // The world's, in this round.
  uint64_t previous_revision_ = 0;
  double time_ = 0;         // The world's, in this round.
  uint64_t last_tick_ = 0;  // The revision of the first round at that time.

  std::array<IndexSet, 3> wanted_;  // The rows of each Need.
  std::vector<std::pair<Slot, Need>> entrants_;
  size_t wanted_count_ = 0;
  Demand demand_;
  std::vector<Row> listed_rows_;     // Those that a step of Refresh works on.
  std::vector<Slot> sampled_slots_;  // Those that are sampled last.
  TransformCache transforms_;
  DescriptionCache descriptions_;
  EventIndex all_events_;
  EventIndex events_without_markers_;
};

}  // namespace orrery::server
