#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/host/replication/index_set.h"
#include "sim/base/large_vector.h"
#include "sim/world/entities/entity.h"

namespace orrery::server {

// Gives small indices to the few of a world's slots that clients see, so that tables about those
// need not have a row for every entity. A slot keeps its index until a sweep finds it unmarked.
class SlotMap {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  // Makes room for the slots below `end`. The other methods take no others.
  void Reserve(Slot end) { indices_.resize(end, kAbsent); }

  uint32_t operator[](Slot slot) const { return indices_[slot]; }
  void Prefetch(Slot slot) const { __builtin_prefetch(&indices_[slot]); }
  // How many slots have an index.
  size_t size() const { return slots_.size() - free_.size(); }

  // For a slot that has none. The index is either one that was freed, or the next in order.
  uint32_t Add(Slot slot) {
    if (free_.empty()) {
      free_.push_back(static_cast<uint32_t>(slots_.size()));
      slots_.emplace_back();
      marked_.Reserve(slots_.size());
    }
    const uint32_t index = free_.back();
    free_.pop_back();
    slots_[index] = slot;
    return indices_[slot] = index;
  }

  // For a slot that has one.
  void Mark(Slot slot) { marked_.Insert(indices_[slot]); }
  // Frees the index of every slot that has not been marked since the last sweep.
  void Sweep() {
    for (auto index = static_cast<uint32_t>(slots_.size()); index-- > 0;) {
      if (slots_[index] == kNoSlot || marked_.Contains(index)) continue;
      indices_[slots_[index]] = kAbsent;
      slots_[index] = kNoSlot;
      free_.push_back(index);
    }
    marked_.Clear();
  }

 private:
  LargeVector<uint32_t> indices_;  // By slot.
  std::vector<Slot> slots_;        // By index; kNoSlot where it is free.
  std::vector<uint32_t> free_;
  IndexSet marked_;
};

}  // namespace orrery::server
