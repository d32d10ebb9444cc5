// An update's `deltas`: for each entity that moved, how far it is from where its Track predicts.

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "proto/wire/compact/bits.h"
#include "proto/wire/compact/track.h"

namespace orrery::wire {

// One step of a track, coded. It is the same for every client that holds the same track, so it can
// be made once and copied.
struct StepCode {
  // If not, only `length` is good.
  bool fits() const { return length < kMaxBitsAtOnce; }

  uint64_t bits : kMaxBitsAtOnce - 1 = 0;
  uint64_t length : 9 = 0;  // No step takes 512.
};

// Moves `track` to `point`.
StepCode Step(Track& track, const GridPoint& point);

// Takes steps in the order of their `index`, the entity's place in the client's member list.
class DeltaWriter {
 public:
  // Moves `track` to `point`.
  void Write(uint32_t index, Track& track, const GridPoint& point);

  // `code` fits.
  [[gnu::always_inline]] void Write(uint32_t index, StepCode code) {
    if (index == next_index_) {
      ++next_index_;
      bits_.Put(code.bits << 1 | 1, code.length + 1);  // A gap of none is a single 1.
    } else {
      WriteGap(index);
      bits_.Put(code.bits, code.length);
    }
  }

  // Valid until the next call.
  std::string_view bytes() const { return bits_.bytes(); }

  void Clear() {
    bits_.Clear();
    next_index_ = 0;
  }

 private:
  void WriteGap(uint32_t index);

  BitWriter bits_;
  uint32_t next_index_ = 0;
};

// Moves `tracks`, which are in the member list's order, and calls `moved` after each. `bytes` may
// be anything; after an error, the steps before it have been taken.
absl::Status ReadDeltas(std::string_view bytes, std::span<Track> tracks,
                        absl::FunctionRef<void(size_t index)> moved);

}  // namespace orrery::wire
