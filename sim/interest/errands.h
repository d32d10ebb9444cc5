#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "sim/world/world.h"

namespace orrery {

// One entity's news for one client.
struct Errand {
  enum class Kind : uint8_t {
    kEnter,
    kReparent,  // A change that gives it another parent.
    kChange,
    kMove,
  };

  Kind kind = Kind::kMove;
  bool done = false;
  Slot slot = kNoSlot;
  uint32_t index = 0;   // In the roster, unless it is entering.
  uint32_t waited = 0;  // How many updates have gone without it.
};

// Decides what goes first when an update may not hold everything. An errand's priority is its
// nearness times its wait, so a far entity is served less often but never starves.
class Errands {
 public:
  void Clear();
  // `nearness` is above 0.
  void Add(const World& world, const Errand& errand, float nearness);

  // Calls `send` on the most urgent errand, then the next, until it returns false. Any errand that
  // puts an ancestor in its place goes first, so the client never holds an orphan or a cycle.
  void Run(const World& world, absl::FunctionRef<bool(const Errand&)> send);

  std::span<const Errand> all() const { return errands_; }

 private:
  struct Rank {
    // Equals go in the order that they were added.
    bool operator<(const Rank& other) const {
      return priority != other.priority ? priority < other.priority : errand > other.errand;
    }

    float priority;
    uint32_t errand;
  };

  bool RunWithAncestors(const World& world, Errand& errand,
                        absl::FunctionRef<bool(const Errand&)> send);

  std::vector<Errand> errands_;
  std::vector<Rank> heap_;
  absl::flat_hash_map<Slot, uint32_t> placing_;  // Errands that others may have to wait for.
};

}  // namespace orrery
