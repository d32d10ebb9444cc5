#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/history/moment.h"

namespace orrery {

// Items in the order of their member `until`, of which the oldest are dropped first. Unlike a
// std::deque it allocates nothing while it is empty, which counts when each entity has several.
template <typename Item>
class RevisionQueue {
 public:
  bool empty() const { return first_ == items_.size(); }
  std::span<const Item> items() const { return std::span(items_).subspan(first_); }
  const Item& back() const { return items_.back(); }
  // The first revision that DropThrough would do something for.
  uint64_t next_expiry() const { return empty() ? kNoRevision : items_[first_].until; }

  void Push(Item item) { items_.push_back(std::move(item)); }

  // The items that were superseded after `revision`. The first of them held at that revision.
  std::span<const Item> After(uint64_t revision) const {
    const std::span<const Item> all = items();
    return {std::ranges::upper_bound(all, revision, {}, &Item::until), all.end()};
  }

  // Drops the items that were superseded by `revision`, calling `dropped` on each.
  template <typename Dropped>
  void DropThrough(uint64_t revision, Dropped dropped) {
    while (!empty() && items_[first_].until <= revision) {
      dropped(std::exchange(items_[first_++], {}));
    }
    if (first_ == 0 || 4 * first_ < items_.size()) return;
    items_.erase(items_.begin(), items_.begin() + std::exchange(first_, 0));
    if (items_.capacity() > 4 * items_.size()) items_.shrink_to_fit();
  }

 private:
  std::vector<Item> items_;
  size_t first_ = 0;
};

}  // namespace orrery
