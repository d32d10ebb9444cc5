#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/history/footprint.h"
#include "sim/history/moment.h"
#include "sim/history/revision_queue.h"
#include "sim/spatial/octree.h"

namespace orrery {

// Finds the footprints that held at a past moment and touch a region or a ray.
//
// An open footprint goes on covering its entity's states for as long as they stay inside it, so
// most changes of a fed entity cost the index nothing. Those are in an octree. Closed ones are in
// the order of their ends, so a search of the recent past looks at only the last few.
class FootprintIndex {
 public:
  // Names an open footprint.
  using Handle = uint32_t;
  static constexpr Handle kNoHandle = UINT32_MAX;

  // It has no speed, and its `until` is ignored.
  Handle Open(const Footprint& footprint);
  Footprint OpenFootprint(Handle handle) const;
  // Removes an open footprint that covers no state which is still kept.
  void Discard(Handle handle);

  // In these three, `until` is never earlier than in the call before.
  void Close(Handle handle, uint64_t until);
  // Closes an open footprint at the `until` of `next`, and opens that one under the same handle.
  void Renew(Handle handle, const Footprint& next);
  void AddClosed(const Footprint& footprint);

  // These append ids in no order, perhaps with repeats.
  void Query(const Moment& moment, const Region& region, std::vector<EntityId>& out) const;
  void Query(const Moment& moment, const Ray& ray, std::vector<EntityId>& out) const;

  void DropThrough(uint64_t revision);
  // The first revision that DropThrough would do something for, or kNoRevision.
  uint64_t next_expiry() const;
  size_t bytes() const;

 private:
  // A search of the distant past passes over the blocks in which all began later.
  struct Block {
    uint64_t from = kNoRevision;  // The earliest and the latest of its footprints'.
    uint64_t until = 0;
    std::vector<Footprint> footprints;
  };

  struct OpenEntry {
    EntityId id = 0;
    uint64_t from = 0;
  };

  void AddClosedCopy(Handle handle, uint64_t until);

  template <typename Touching>
  void Collect(const Moment& moment, const std::vector<Handle>& open, Touching touching,
               std::vector<EntityId>& out) const;

  Octree open_spheres_;
  std::vector<OpenEntry> open_;  // By handle.
  std::vector<Handle> free_handles_;
  RevisionQueue<Block> full_blocks_;
  Block last_block_;
};

}  // namespace orrery
