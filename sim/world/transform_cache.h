#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/large_vector.h"
#include "sim/world/motion/path_segment.h"
#include "sim/world/world.h"

namespace orrery {

// The present transforms of the movers that some reader needs in every tick, such as those that
// sessions see. They are evaluated once for all readers, in a batch, and a walker keeps its
// PathSegment from tick to tick. An Observer that is given the cache reads from it.
//
// Call Begin, then Want and Resolve as often as needed. After a Resolve, any threads may read.
class TransformCache {
 public:
  struct Resolved {
    Transform transform;
    uint64_t moved = 0;  // The last revision at which it was found to differ.
  };

  // Whenever the world may have changed. It lets go of movers that are no longer wanted.
  void Begin(const World& world);
  // Returns false if there is nothing more to do, because it is at rest or is wanted already.
  bool Want(const World& world, Slot slot) {
    if (!world.IsMoving(slot) || refs_[slot].round == round_) return false;
    Enqueue(world, slot);
    return true;
  }
  // Evaluates what has been wanted since the last call, and its moving ancestors. `then` gets them
  // a few at a time, on any thread, and may read those while they are in the processor's cache.
  void Resolve(const World& world, absl::FunctionRef<void(std::span<const Slot>)> then);
  void Resolve(const World& world) {
    Resolve(world, [](std::span<const Slot>) {});
  }

  // Null unless it has been resolved since the world last changed.
  const Resolved* Find(const World& world, Slot slot) const {
    if (revision_ != world.revision() || refs_[slot].round != round_) return nullptr;
    return &entries_[refs_[slot].index].resolved;
  }
  // Of a mover that Find has. It is empty unless that is a root on a path.
  const PathSegment& SegmentOf(Slot slot) const { return entries_[refs_[slot].index].segment; }
  // Starts to load what Want reads.
  void PrefetchRef(Slot slot) const { __builtin_prefetch(&refs_[slot]); }
  // Starts to load what Find will give.
  void Prefetch(Slot slot) const {
    if (refs_[slot].index != kAbsent) orrery::Prefetch(entries_[refs_[slot].index].resolved);
  }

  // How many transforms it has evaluated in all.
  uint64_t evaluations() const { return evaluations_; }

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  struct Ref {
    uint32_t index = kAbsent;
    uint32_t round = 0;  // The last in which it was wanted.
  };

  struct Entry {
    Resolved resolved;
    uint64_t revision = 0;  // At which it was last resolved.
    PathSegment segment;
    Slot slot = kNoSlot;
  };

  void Enqueue(const World& world, Slot slot);
  void EvictSome();
  void ResolveRoots(const World& world, std::span<const Slot> slots);
  void ResolveChildren(const World& world, std::span<const Slot> slots);
  Entry& EntryOf(Slot slot) { return entries_[refs_[slot].index]; }
  static void Store(const World& world, const Transform& transform, Entry& entry);

  uint64_t revision_ = 0;
  uint32_t round_ = 0;
  LargeVector<Ref> refs_;  // By slot.
  LargeVector<Entry> entries_;
  std::vector<std::vector<Slot>> queues_;  // By depth, so that parents are resolved first.
  size_t eviction_cursor_ = 0;
  uint64_t evaluations_ = 0;
};

}  // namespace orrery
