#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/world/entities/entity_table.h"

namespace orrery {

// The groups and masks of a world's colliders, as bits. Two names may share a bit, so the bits can
// only rule a pair out. The CollisionFilters decide about the rest.
class ColliderGroups {
 public:
  // Adds a collider, or replaces its filter.
  void Put(Slot slot, const CollisionFilter& filter);
  void Remove(Slot slot);

  bool MayTouch(Slot slot, Slot other) const {
    return (bits_[slot].mask & bits_[other].groups) != 0 &&
           (bits_[other].mask & bits_[slot].groups) != 0;
  }

  // Appends colliders, perhaps twice, so that each pair which may touch and has one of `active` in
  // it also has one of those. If many admit only a small group, as a crowd does the players, then
  // the group's members stand in for them.
  void ChooseSearchers(std::span<const Slot> active, std::vector<Slot>& searchers) const;

 private:
  static constexpr int kBits = 64;

  struct Bits {
    uint64_t groups = 0;
    uint64_t mask = 0;
  };

  std::vector<Bits> bits_;                                // By slot.
  std::array<absl::flat_hash_set<Slot>, kBits> members_;  // By the bit of a named group.
};

}  // namespace orrery
