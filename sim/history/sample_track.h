#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/prefetch.h"
#include "sim/history/revision_queue.h"
#include "sim/history/sample_codec.h"

namespace orrery {

// Those superseded placements of one entity that have no motions. They are compressed in short
// runs, each of which is decoded from its start and dropped whole.
class SampleTrack {
 public:
  // Each `until` is later than the one before.
  void Append(uint64_t until, const Placement& placement, double tick_hz);
  // The first sample that was superseded after `revision`.
  std::optional<SampleState> After(uint64_t revision, double tick_hz) const;

  // Drops the runs that were wholly superseded by `revision`.
  void DropThrough(uint64_t revision);
  // The first revision that DropThrough would do something for, or kNoRevision.
  uint64_t next_expiry() const;

  // On the heap.
  size_t bytes() const { return closed_bytes_ + open_.capacity(); }
  // Starts to load what Append will write.
  void PrefetchEnd() const { Prefetch(open_.data() + open_.size(), 1); }

 private:
  struct Run {
    uint64_t until = 0;  // Of its last sample.
    std::vector<uint8_t> bytes;
  };

  void CloseRun();

  std::vector<uint8_t> open_;
  uint32_t open_count_ = 0;
  size_t closed_bytes_ = 0;
  SampleState last_;  // Of the open run.
  RevisionQueue<Run> runs_;
};

}  // namespace orrery
