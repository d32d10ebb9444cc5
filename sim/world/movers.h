#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/world/entities/entity.h"
#include "sim/world/path_segment.h"

namespace orrery {

// The entities whose world transforms change with time. All of one depth can move at once, after
// those above them. Walkers are the roots that a PathSegment suits: crowds are made of them, so
// they stand apart, each with its present leg.
class Movers {
 public:
  size_t size() const { return size_; }
  bool Contains(Slot slot) const { return slot < places_.size() && places_[slot].index != kAbsent; }

  std::span<const Slot> walkers() const { return lists_[kWalkers]; }
  std::span<PathSegment> legs() { return legs_; }

  // The others.
  uint32_t depth_count() const { return static_cast<uint32_t>(lists_.size()) - 1; }
  std::span<const Slot> AtDepth(uint32_t depth) const { return lists_[depth + 1]; }

  void Add(Slot slot, uint32_t depth) { Enlist(slot, depth + 1); }

  void AddWalker(Slot slot, const PathSegment& leg) {
    Enlist(slot, kWalkers);
    legs_.resize(walkers().size());
    legs_[places_[slot].index] = leg;
  }

  // The last of its list takes its place.
  void Remove(Slot slot) {
    if (!Contains(slot)) return;
    const Place place = places_[slot];
    if (place.list == kWalkers) {
      legs_[place.index] = legs_.back();
      legs_.pop_back();
    }
    std::vector<Slot>& list = lists_[place.list];
    list[place.index] = list.back();
    places_[list.back()].index = place.index;
    list.pop_back();
    places_[slot].index = kAbsent;
    --size_;
  }

 private:
  static constexpr uint32_t kWalkers = 0;
  static constexpr uint32_t kAbsent = UINT32_MAX;

  struct Place {
    uint32_t list = 0;
    uint32_t index = kAbsent;
  };

  void Enlist(Slot slot, uint32_t list) {
    if (Contains(slot) && places_[slot].list == list) return;
    Remove(slot);
    if (slot >= places_.size()) places_.resize(slot + 1);
    if (list >= lists_.size()) lists_.resize(list + 1);
    places_[slot] = {list, static_cast<uint32_t>(lists_[list].size())};
    lists_[list].push_back(slot);
    ++size_;
  }

  std::vector<std::vector<Slot>> lists_{1};  // The walkers, and then one for each depth.
  std::vector<PathSegment> legs_;
  std::vector<Place> places_;  // By slot.
  size_t size_ = 0;
};

}  // namespace orrery
