#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/host/replication/index_set.h"
#include "sim/base/large_vector.h"
#include "sim/world/entities/entity.h"

namespace orrery::server {

// An entity's index in the tables that a world's clients share.
using Row = uint32_t;
inline constexpr Row kNoRow = UINT32_MAX;

// Gives rows to the few of a world's slots that clients see, so that the tables about those are
// dense. A slot keeps its row until a sweep finds it unmarked.
class RowMap {
 public:
  // Makes room for the slots below `end`. The other methods take no others.
  void Reserve(Slot end) { rows_.resize(end, kNoRow); }

  Row RowOf(Slot slot) const { return rows_[slot]; }
  Slot SlotOf(Row row) const { return slots_[row]; }
  // How many slots have a row.
  size_t size() const { return slots_.size() - free_.size(); }
  // Every row is below this.
  Row end() const { return static_cast<Row>(slots_.size()); }

  // For a slot that has none. The row is either one that was freed, or the next in order.
  Row Add(Slot slot) {
    if (free_.empty()) {
      free_.push_back(end());
      slots_.emplace_back();
      marked_.Reserve(end());
    }
    const Row row = free_.back();
    free_.pop_back();
    slots_[row] = slot;
    return rows_[slot] = row;
  }

  void Mark(Row row) { marked_.Insert(row); }
  // Frees every row that has not been marked since the last sweep.
  void Sweep() {
    for (Row row = end(); row-- > 0;) {
      if (slots_[row] == kNoSlot || marked_.Contains(row)) continue;
      rows_[slots_[row]] = kNoRow;
      slots_[row] = kNoSlot;
      free_.push_back(row);
    }
    marked_.Clear();
  }

 private:
  LargeVector<Row> rows_;    // By slot.
  std::vector<Slot> slots_;  // By row; kNoSlot where it is free.
  std::vector<Row> free_;
  IndexSet marked_;
};

}  // namespace orrery::server
