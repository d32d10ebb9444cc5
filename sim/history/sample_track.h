#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "sim/base/prefetch.h"
#include "sim/history/revision_queue.h"
#include "sim/history/sample_codec.h"

namespace orrery {

// Those superseded placements of one entity that have no motions. They are compressed in runs, each
// of which fills one block of memory, is decoded from its start, and is dropped whole.
class SampleTrack {
 public:
  // Each `until` is later than the one before. Returns how much bytes() has grown.
  size_t Append(uint64_t until, const Placement& placement, double tick_hz);
  // The first sample that was superseded after `revision`.
  std::optional<SampleState> After(uint64_t revision, double tick_hz) const;

  // Drops the runs that were wholly superseded by `revision`.
  void DropThrough(uint64_t revision);
  // The first revision that DropThrough would do something for, or kNoRevision.
  uint64_t next_expiry() const;

  // On the heap.
  size_t bytes() const { return bytes_; }

  // Starts to load the memory that the next Append will write.
  void PrefetchEnd() const { Prefetch(end_, kCacheLineBytes / 2); }

 private:
  struct Run {
    uint64_t until = 0;  // Of its last sample, once it is closed.
    std::unique_ptr<uint8_t[]> block;
    size_t block_bytes = 0;
  };

  size_t AppendNearLimit(uint64_t until, const Placement& placement, double tick_hz);
  void StartRun(size_t sample_bytes);

  // What Append uses comes first.
  uint8_t* end_ = nullptr;    // Of the open run's samples.
  uint8_t* limit_ = nullptr;  // Of its block.
  uint64_t until_before_last_ = 0;
  SampleState last_;  // Of the open run.

  Run open_;
  RevisionQueue<Run> closed_;
  size_t bytes_ = 0;
};

}  // namespace orrery
