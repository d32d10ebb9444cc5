#pragma once

#include <cstdint>
#include <span>

#include "server/host/replication/row_map.h"
#include "sim/base/large_vector.h"
#include "sim/world/motion/path_segment.h"
#include "sim/world/world.h"

namespace orrery::server {

// The path segments of the walkers that clients see, by row. A walker is a root that faces along
// its path, so its segment alone gives its position and rotation. A crowd is then evaluated by
// reading this table from front to back, without touching the world's far larger arrays.
//
// Threads may work on different rows at once.
class SegmentTable {
 public:
  // Makes room for the rows below `end`. No other has a segment.
  void Reserve(Row end) { walkers_.resize(end); }
  bool empty() const { return walkers_.empty(); }

  bool Has(Row row) const { return row < walkers_.size() && !walkers_[row].segment.empty(); }
  const PathSegment& operator[](Row row) const { return walkers_[row].segment; }

  // `segment` is the entity's as of `revision`. The row is left without one unless it is a
  // walker's.
  void Set(Row row, const PathSegment& segment, uint64_t revision) {
    if (row >= walkers_.size() || (!segment.faces_forward() && !Has(row))) return;
    walkers_[row] = {segment.faces_forward() ? segment : PathSegment(), revision};
  }

  // The most rows that Renew takes. Their segments stay in the processor's cache.
  static constexpr size_t kBatchSize = 256;

  // Brings the segments of `rows` up to the world's time, and sets `current[i]` to whether that of
  // `rows[i]` now places its entity. It does not after a command has changed the entity.
  void Renew(const World& world, const RowMap& map, std::span<const Row> rows,
             std::span<bool> current);

 private:
  struct alignas(64) Walker {
    PathSegment segment;
    uint64_t revision = 0;  // No command up to it has outdated the segment.
  };
  static_assert(sizeof(Walker) == 128);

  LargeVector<Walker> walkers_;
};

}  // namespace orrery::server
