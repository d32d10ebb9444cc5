#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/world/entity.h"

namespace orrery {

// The entities whose world transforms change with time, by depth. All of one depth can move at
// once, after those above them.
class Movers {
 public:
  size_t size() const { return size_; }
  uint32_t depth_count() const { return static_cast<uint32_t>(levels_.size()); }
  std::span<const Slot> AtDepth(uint32_t depth) const { return levels_[depth]; }
  bool Contains(Slot slot) const { return slot < places_.size() && places_[slot].index != kAbsent; }

  void Add(Slot slot, uint32_t depth) {
    if (Contains(slot) && places_[slot].depth == depth) return;
    Remove(slot);
    if (slot >= places_.size()) places_.resize(slot + 1);
    if (depth >= levels_.size()) levels_.resize(depth + 1);
    places_[slot] = {depth, static_cast<uint32_t>(levels_[depth].size())};
    levels_[depth].push_back(slot);
    ++size_;
  }

  // The last of its depth takes its place.
  void Remove(Slot slot) {
    if (!Contains(slot)) return;
    const Place place = places_[slot];
    std::vector<Slot>& level = levels_[place.depth];
    level[place.index] = level.back();
    places_[level.back()].index = place.index;
    level.pop_back();
    places_[slot].index = kAbsent;
    --size_;
  }

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  struct Place {
    uint32_t depth = 0;
    uint32_t index = kAbsent;
  };

  std::vector<std::vector<Slot>> levels_;
  std::vector<Place> places_;  // By slot.
  size_t size_ = 0;
};

}  // namespace orrery
