#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "sim/world/world.h"

namespace orrery {

// One thing that a client has to be told about one entity.
struct SendItem {
  enum class Kind : uint8_t {
    kEnter,
    kReparent,  // A change that gives it another parent.
    kChange,
    kMove,
  };

  Kind kind = Kind::kMove;
  bool done = false;
  Slot slot = kNoSlot;
  uint32_t index = 0;   // In the member list, unless it is entering.
  uint32_t waited = 0;  // How many updates have gone without it.
};

// Decides what goes first when an update may not hold everything. An item's priority is its
// nearness times the number of updates that it has waited, so a far entity is served less often but
// never starves.
class SendQueue {
 public:
  void Clear();
  // `nearness` is above 0.
  void Add(const World& world, const SendItem& item, float nearness);

  // Calls `send` on the most urgent item, then the next, until it returns false. An item that
  // brings in or reparents an ancestor goes first, so the client never holds an orphan or a cycle.
  void Drain(const World& world, absl::FunctionRef<bool(const SendItem&)> send);

  std::span<const SendItem> all() const { return items_; }

 private:
  struct Rank {
    // Items of equal priority go in the order that they were added.
    bool operator<(const Rank& other) const {
      return priority != other.priority ? priority < other.priority : item > other.item;
    }

    float priority;
    uint32_t item;
  };

  bool SendWithAncestors(const World& world, SendItem& item,
                         absl::FunctionRef<bool(const SendItem&)> send);

  std::vector<SendItem> items_;
  std::vector<Rank> heap_;
  absl::flat_hash_map<Slot, uint32_t> placing_;  // Items that descendants have to wait for.
};

}  // namespace orrery
