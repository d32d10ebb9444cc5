#include "sim/world/timer_table.h"

#include <algorithm>
#include <array>

#include "sim/base/prefetch.h"

namespace orrery {

void TimerTable::Set(Slot slot, double time) {
  const size_t block = slot / kBlockSize;
  if (block >= blocks_.size()) {
    if (time == kNever) return;
    blocks_.resize(block + 1, kNever);
    times_.resize(blocks_.size() * kBlockSize, kNever);
  }
  times_[slot] = time;
  blocks_[block] = std::min(blocks_[block], time);
  earliest_ = std::min(earliest_, time);
}

void TimerTable::TakeDue(double time, std::vector<Slot>& due) {
  if (earliest_ > time) return;
  constexpr size_t kBlocksAhead = 8;
  due_blocks_.resize(blocks_.size() + 1);
  size_t count = 0;
  double earliest = kNever;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    const bool is_due = blocks_[block] <= time;
    due_blocks_[count] = static_cast<uint32_t>(block);
    count += is_due ? 1 : 0;
    if (!is_due && blocks_[block] < earliest) earliest = blocks_[block];
  }
  for (size_t i = 0; i < count; ++i) {
    const size_t later = due_blocks_[std::min(i + kBlocksAhead, count - 1)];
    Prefetch(&times_[later * kBlockSize], kBlockSize * sizeof(double));
    TakeDueInBlock(due_blocks_[i], time, due);
    earliest = std::min(earliest, blocks_[due_blocks_[i]]);
  }
  earliest_ = earliest;
}

// No loop here branches on a time.
void TimerTable::TakeDueInBlock(size_t block, double time, std::vector<Slot>& due) {
  const size_t first = block * kBlockSize;
  std::array<Slot, kBlockSize> found;
  size_t count = 0;
  for (size_t slot = first; slot < first + kBlockSize; ++slot) {
    found[count] = static_cast<Slot>(slot);
    count += times_[slot] <= time ? 1 : 0;
  }
  for (size_t i = 0; i < count; ++i) times_[found[i]] = kNever;
  due.insert(due.end(), found.begin(), found.begin() + count);

  double earliest = kNever;
  for (size_t slot = first; slot < first + kBlockSize; ++slot) {
    earliest = std::min(earliest, times_[slot]);
  }
  blocks_[block] = earliest;
}

}  // namespace orrery
