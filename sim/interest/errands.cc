#include "sim/interest/errands.h"

#include <algorithm>

namespace orrery {

void Errands::Clear() {
  errands_.clear();
  heap_.clear();
  placing_.clear();
}

void Errands::Add(const World& world, const Errand& errand, float nearness) {
  const auto number = static_cast<uint32_t>(errands_.size());
  errands_.push_back(errand);
  heap_.push_back({nearness * (static_cast<float>(errand.waited) + 1), number});
  const bool places = errand.kind == Errand::Kind::kEnter || errand.kind == Errand::Kind::kReparent;
  if (places && world.entities().HasChildren(errand.slot)) placing_[errand.slot] = number;
}

void Errands::Run(const World& world, absl::FunctionRef<bool(const Errand&)> send) {
  std::make_heap(heap_.begin(), heap_.end());
  while (!heap_.empty()) {
    std::pop_heap(heap_.begin(), heap_.end());
    Errand& errand = errands_[heap_.back().errand];
    heap_.pop_back();
    if (!RunWithAncestors(world, errand, send)) return;
  }
}

bool Errands::RunWithAncestors(const World& world, Errand& errand,
                               absl::FunctionRef<bool(const Errand&)> send) {
  if (errand.done) return true;
  if (errand.kind != Errand::Kind::kMove && !placing_.empty()) {
    for (Slot slot = errand.slot; world.depth(slot) > 0;) {
      slot = world.entity(slot).parent;
      const auto found = placing_.find(slot);
      if (found == placing_.end()) continue;
      if (!RunWithAncestors(world, errands_[found->second], send)) return false;
      break;
    }
  }
  errand.done = true;
  return send(errand);
}

}  // namespace orrery
