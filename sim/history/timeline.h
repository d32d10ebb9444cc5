#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include "sim/history/chunk.h"
#include "sim/history/revision_queue.h"
#include "sim/history/sample_track.h"
#include "sim/world/world.h"

namespace orrery {

// An entity as it was at some revision.
struct PastEntity {
  WorldPatch::Member member;
  uint64_t until = 0;  // It was the same at least up to the revision before this one.
};

// The superseded states of one entity, part by part. A part that has no version for a revision was
// then as it is now.
class Timeline {
 public:
  // A part that has a version with this `until` already keeps that one.
  void Add(EntityVersion version, double tick_hz);
  // The same, for a placement that has no motions. It returns what SampleTrack::Append does.
  size_t AddSample(uint64_t until, const Placement& placement, double tick_hz) {
    last_placement_ = until;
    Touch(until);
    return samples_.Append(until, placement, tick_hz);
  }
  void PrefetchNextSample() const { samples_.PrefetchEnd(); }
  // Notes a change to its bounds, perhaps by an ancestor, so that its footprint is kept.
  void Touch(uint64_t revision) { latest_ = std::max(latest_, revision); }

  // Puts the parts that have been superseded since `revision` into `past`, and lowers its `until`
  // to theirs. Returns which parts those were.
  EntityParts Read(uint64_t revision, double tick_hz, PastEntity& past) const;
  // The first revision after `revision` that changed its controller, or kNoRevision.
  uint64_t NextControllerChange(uint64_t revision) const;

  void DropThrough(uint64_t revision);
  // The first revision that DropThrough would do something for, or else `latest`.
  uint64_t next_expiry() const;
  // The last revision that changed it. Once that is dropped, it holds nothing.
  uint64_t latest() const { return latest_; }
  // On the heap.
  size_t bytes() const { return version_bytes_ + samples_.bytes(); }

 private:
  template <EntityPart part>
  struct Version {
    uint64_t until = 0;
    EntityId parent_id = 0;  // With the identity.
    decltype(CopyOf<part>(Entity())) members;
  };

  template <size_t... index>
  static std::tuple<RevisionQueue<Version<static_cast<EntityPart>(index)>>...> QueuesFor(
      std::index_sequence<index...>);

  uint64_t latest_ = 0;
  uint64_t last_placement_ = 0;  // The latest `until` of a placement, of either form.
  SampleTrack samples_;
  size_t version_bytes_ = 0;
  decltype(QueuesFor(std::make_index_sequence<kEntityPartCount>())) versions_;
};

}  // namespace orrery
