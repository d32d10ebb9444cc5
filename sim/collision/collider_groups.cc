#include "sim/collision/collider_groups.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <string>

namespace orrery {
namespace {

// The bit of a group that every collider is in. An empty mask admits that group.
constexpr uint64_t kEveryCollider = 1;

uint64_t BitsOf(const std::vector<std::string>& names) {
  uint64_t bits = 0;
  for (const std::string& name : names) bits |= uint64_t{2} << std::hash<std::string>()(name) % 63;
  return bits;
}

template <typename Visit>
void ForEachNamedBit(uint64_t bits, Visit visit) {
  for (bits &= ~kEveryCollider; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

}  // namespace

void ColliderGroups::Put(Slot slot, const CollisionFilter& filter) {
  Remove(slot);
  bits_.resize(std::max<size_t>(bits_.size(), slot + 1));
  bits_[slot] = {.groups = kEveryCollider | BitsOf(filter.groups),
                 .mask = filter.mask.empty() ? kEveryCollider : BitsOf(filter.mask)};
  ForEachNamedBit(bits_[slot].groups, [&](int bit) { members_[bit].insert(slot); });
}

void ColliderGroups::Remove(Slot slot) {
  if (slot >= bits_.size()) return;
  ForEachNamedBit(bits_[slot].groups, [&](int bit) { members_[bit].erase(slot); });
  bits_[slot] = {};
}

void ColliderGroups::ChooseSearchers(std::span<const Slot> active,
                                     std::vector<Slot>& searchers) const {
  std::array<size_t, kBits> admitters{};
  for (const Slot slot : active) {
    ForEachNamedBit(bits_[slot].mask, [&](int bit) { ++admitters[bit]; });
  }
  uint64_t small_groups = 0;
  for (int bit = 0; bit < kBits; ++bit) {
    if (members_[bit].size() >= admitters[bit]) continue;
    small_groups |= uint64_t{1} << bit;
    searchers.insert(searchers.end(), members_[bit].begin(), members_[bit].end());
  }
  for (const Slot slot : active) {
    if ((bits_[slot].mask & ~small_groups) != 0) searchers.push_back(slot);
  }
}

}  // namespace orrery
