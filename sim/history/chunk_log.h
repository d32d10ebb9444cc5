#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/history/chunk.h"
#include "sim/history/limits.h"

namespace orrery {

// Gathers what a history has recorded since it was last stored.
//
// The store drops its oldest chunks a segment at a time. The first use of an open footprint in each
// segment logs it again, so that no segment relies on an earlier one.
class ChunkLog {
 public:
  // The first chunk starts from `present`.
  ChunkLog(const RevisionMark& present, double tick_hz, const HistoryLimits& limits);

  // The revision after which the present segment started.
  uint64_t segment_start() const { return segment_start_; }

  void Add(const RevisionMark& mark) { Push(chunk_.marks, mark); }
  void Add(const EntityVersion& version);
  void Add(const TransformVersion& version) { Push(chunk_.transforms, version); }
  void Add(const Footprint& footprint, bool open) { Push(chunk_.footprints, {footprint, open}); }
  void Add(const LightingVersion& version) { Push(chunk_.lightings, version); }
  void Add(const KeptEvent& event);
  void Add(const ModelRef& retired) { chunk_.retired_models.push_back(retired); }

  // Ends the chunk at `present`, and starts the next.
  HistoryChunk Take(const RevisionMark& present);
  // If the store has fallen so far behind that the chunk has grown too large, drops it. The
  // stored history then starts again from `present`.
  void DropIfTooLarge(const RevisionMark& present);

 private:
  template <typename Item>
  void Push(std::vector<Item>& items, const Item& item) {
    items.push_back(item);
    bytes_ += sizeof item;
  }

  void StartSegment(const RevisionMark& present);

  const double tick_hz_;
  const HistoryLimits limits_;
  HistoryChunk chunk_;
  size_t bytes_ = 0;          // Of the chunk.
  size_t segment_bytes_ = 0;  // Of the segment's earlier chunks.
  uint64_t segment_start_ = 0;
  uint64_t segment_tick_ = 0;
};

}  // namespace orrery
