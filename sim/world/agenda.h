#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "sim/math/time.h"
#include "sim/world/entity.h"

namespace orrery {

// When each entity next raises an event, so that a tick looks only at those that are due.
class Agenda {
 public:
  void Set(Slot slot, double time);
  double TimeOf(Slot slot) const { return slot < times_.size() ? times_[slot] : kNever; }

  // Takes off the earliest entity that is due by `time`.
  std::optional<Slot> TakeDue(double time);

 private:
  void Rebuild();

  std::vector<double> times_;  // By slot.
  // Earliest first. Changing a time leaves its old entry behind, which no longer matches `times_`.
  std::vector<std::pair<double, Slot>> heap_;
};

}  // namespace orrery
