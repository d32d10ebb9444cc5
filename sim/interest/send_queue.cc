#include "sim/interest/send_queue.h"

#include <algorithm>

namespace orrery {

void SendQueue::Clear() {
  items_.clear();
  heap_.clear();
  placing_.clear();
}

void SendQueue::Add(const World& world, const SendItem& item, float nearness) {
  const auto number = static_cast<uint32_t>(items_.size());
  items_.push_back(item);
  heap_.push_back({nearness * (static_cast<float>(item.waited) + 1), number});
  const bool places = item.kind == SendItem::Kind::kEnter || item.kind == SendItem::Kind::kReparent;
  if (places && world.entities().HasChildren(item.slot)) placing_[item.slot] = number;
}

void SendQueue::Drain(const World& world, absl::FunctionRef<bool(const SendItem&)> send) {
  std::make_heap(heap_.begin(), heap_.end());
  while (!heap_.empty()) {
    std::pop_heap(heap_.begin(), heap_.end());
    SendItem& item = items_[heap_.back().item];
    heap_.pop_back();
    if (!SendWithAncestors(world, item, send)) return;
  }
}

bool SendQueue::SendWithAncestors(const World& world, SendItem& item,
                                  absl::FunctionRef<bool(const SendItem&)> send) {
  if (item.done) return true;
  if (item.kind != SendItem::Kind::kMove && !placing_.empty()) {
    for (Slot slot = item.slot; world.depth(slot) > 0;) {
      slot = world.entity(slot).parent;
      const auto found = placing_.find(slot);
      if (found == placing_.end()) continue;
      if (!SendWithAncestors(world, items_[found->second], send)) return false;
      break;
    }
  }
  item.done = true;
  return send(item);
}

}  // namespace orrery
