#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

namespace orrery::server {

// Items in named lanes, which take turns. It is meant for tens of items, and is not thread-safe.
template <typename Item>
class FairQueue {
 public:
  size_t size() const { return size_; }

  void Push(const std::string& lane, Item item) { LaneToGrow(lane).push_back(std::move(item)); }

  // Returns an item that was popped to the head of its lane.
  void PutBack(const std::string& lane, Item item) { LaneToGrow(lane).push_front(std::move(item)); }

  // The head of the lane that has waited longest. The queue must not be empty.
  Item Pop() {
    std::deque<Item>& items = lanes_.front().items;
    Item item = std::move(items.front());
    items.pop_front();
    lanes_.splice(lanes_.end(), lanes_, lanes_.begin());
    if (items.empty()) lanes_.pop_back();
    --size_;
    return item;
  }

  // Takes the newest item of the longest lane, unless `lane` would then be longer with one more.
  std::optional<Item> MakeRoomFor(const std::string& lane) {
    const auto own = std::ranges::find(lanes_, lane, &Lane::name);
    const size_t own_size = own == lanes_.end() ? 0 : own->items.size();
    const auto longest =
        std::ranges::max_element(lanes_, {}, [](const Lane& each) { return each.items.size(); });
    if (longest == lanes_.end() || longest->items.size() < own_size + 2) return std::nullopt;
    Item item = std::move(longest->items.back());
    longest->items.pop_back();
    --size_;
    return item;
  }

  template <typename Predicate>
  std::vector<Item> TakeIf(Predicate predicate) {
    std::vector<Item> taken;
    for (Lane& lane : lanes_) {
      const auto rest = std::ranges::stable_partition(lane.items, std::not_fn(predicate));
      std::ranges::move(rest, std::back_inserter(taken));
      lane.items.erase(rest.begin(), rest.end());
    }
    lanes_.remove_if([](const Lane& lane) { return lane.items.empty(); });
    size_ -= taken.size();
    return taken;
  }

 private:
  struct Lane {
    std::string name;
    std::deque<Item> items;  // Never empty.
  };

  std::deque<Item>& LaneToGrow(const std::string& name) {
    ++size_;
    const auto found = std::ranges::find(lanes_, name, &Lane::name);
    return found != lanes_.end() ? found->items : lanes_.emplace_back(Lane{name, {}}).items;
  }

  std::list<Lane> lanes_;  // In the order of their turns.
  size_t size_ = 0;
};

}  // namespace orrery::server
