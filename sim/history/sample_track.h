#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/history/revision_queue.h"
#include "sim/history/sample_codec.h"

namespace orrery {

// Those superseded placements of one entity that have no motions. They are compressed in short
// runs, each of which is decoded from its start and dropped whole.
class SampleTrack {
 public:
  // Each `until` is later than the one before. Returns how much bytes() has grown, modulo 2^64.
  size_t Append(uint64_t until, const Placement& placement, double tick_hz);
  // The first sample that was superseded after `revision`.
  std::optional<SampleState> After(uint64_t revision, double tick_hz) const;

  // Drops the runs that were wholly superseded by `revision`.
  void DropThrough(uint64_t revision);
  // The first revision that DropThrough would do something for, or kNoRevision.
  uint64_t next_expiry() const;

  // On the heap.
  size_t bytes() const { return closed_bytes_ + open_.capacity(); }

 private:
  struct Run {
    uint64_t until = 0;  // Of its last sample.
    std::vector<uint8_t> bytes;
  };

  static constexpr size_t kTailBytes = 192;

  void CloseRun();

  // What Append uses comes first. The open run's latest bytes wait in `tail_`, because the end of
  // `open_` is on a page of its own for each entity, and would miss the TLB in every tick.
  SampleState last_;  // Of the open run.
  uint64_t until_before_last_ = 0;
  uint32_t open_count_ = 0;
  uint32_t tail_end_ = kSamplePaddingBytes;
  std::array<uint8_t, kTailBytes> tail_{};
  std::vector<uint8_t> open_;
  size_t closed_bytes_ = 0;
  RevisionQueue<Run> runs_;
};

}  // namespace orrery
