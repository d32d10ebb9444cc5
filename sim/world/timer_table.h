#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/base/large_vector.h"
#include "sim/math/time.h"
#include "sim/world/entities/entity.h"

namespace orrery {

// A time for each slot, so that a tick looks only at the entities that are due.
//
// In a walking crowd one in fifteen is due in each tick, and reading the times in a row costs a
// tenth of what a heap does. Blocks of slots in which nothing is due are passed over. They are
// small, because the walkers that someone watches are scattered thinly among the others.
class TimerTable {
 public:
  void Set(Slot slot, double time);
  double TimeOf(Slot slot) const { return slot < times_.size() ? times_[slot] : kNever; }

  // Takes off the entities that are due by `time`, and appends them to `due` in the order of slots.
  void TakeDue(double time, std::vector<Slot>& due);

 private:
  static constexpr size_t kBlockSize = 16;

  void TakeDueInBlock(size_t block, double time, std::vector<Slot>& due);

  LargeVector<double> times_;         // By slot.
  LargeVector<double> blocks_;        // No time in the block is earlier.
  double earliest_ = kNever;          // No time at all is earlier.
  std::vector<uint32_t> due_blocks_;  // Kept between calls for its memory.
};

}  // namespace orrery
