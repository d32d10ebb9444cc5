#include "sim/world/agenda.h"

#include <algorithm>
#include <functional>

namespace orrery {

void Agenda::Set(Slot slot, double time) {
  if (TimeOf(slot) == time) return;
  if (slot >= times_.size()) times_.resize(slot + 1, kNever);
  times_[slot] = time;
  if (time == kNever) return;
  heap_.emplace_back(time, slot);
  std::ranges::push_heap(heap_, std::greater());
  if (heap_.size() > 2 * times_.size()) Rebuild();
}

std::optional<Slot> Agenda::TakeDue(double time) {
  while (!heap_.empty() && heap_.front().first <= time) {
    const auto [due, slot] = heap_.front();
    std::ranges::pop_heap(heap_, std::greater());
    heap_.pop_back();
    if (times_[slot] != due) continue;
    times_[slot] = kNever;
    return slot;
  }
  return std::nullopt;
}

void Agenda::Rebuild() {
  heap_.clear();
  for (Slot slot = 0; slot < times_.size(); ++slot) {
    if (times_[slot] != kNever) heap_.emplace_back(times_[slot], slot);
  }
  std::ranges::make_heap(heap_, std::greater());
}

}  // namespace orrery
