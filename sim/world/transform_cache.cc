#include "sim/world/transform_cache.h"

#include <algorithm>
#include <array>

#include "sim/world/entities/hierarchy.h"

namespace orrery {
namespace {

constexpr size_t kMoversInARange = 128;
constexpr size_t kMoversAhead = 6;
// Every entry is looked at once in so many rounds, and let go if it has not been wanted in as many.
constexpr uint32_t kEvictionRounds = 8;

}  // namespace

void TransformCache::Begin(const World& world) {
  if (revision_ == world.revision()) return;
  revision_ = world.revision();
  refs_.resize(world.entities().slot_count());
  if (++round_ == 0) {
    for (Ref& ref : refs_) ref.round = 0;
    round_ = 1;
  }
  EvictSome();
}

void TransformCache::EvictSome() {
  for (size_t left = entries_.size() / kEvictionRounds + 1; left > 0 && !entries_.empty(); --left) {
    if (eviction_cursor_ >= entries_.size()) eviction_cursor_ = 0;
    Entry& entry = entries_[eviction_cursor_];
    if (round_ - refs_[entry.slot].round <= kEvictionRounds) {
      ++eviction_cursor_;
      continue;
    }
    refs_[entries_.back().slot].index = static_cast<uint32_t>(eviction_cursor_);
    refs_[entry.slot].index = kAbsent;
    entry = entries_.back();
    entries_.pop_back();
  }
  if (entries_.capacity() > 4 * entries_.size() + 4096) entries_.shrink_to_fit();
}

void TransformCache::Enqueue(const World& world, Slot slot) {
  Ref& ref = refs_[slot];
  ref.round = round_;
  if (ref.index == kAbsent) {
    ref.index = static_cast<uint32_t>(entries_.size());
    entries_.emplace_back().slot = slot;
  }
  const uint32_t depth = world.depth(slot);
  if (depth >= queues_.size()) queues_.resize(depth + 1);
  queues_[depth].push_back(slot);
  if (depth > 0) Want(world, world.entity(slot).parent);
}

void TransformCache::Resolve(const World& world,
                             absl::FunctionRef<void(std::span<const Slot>)> then) {
  for (size_t depth = 0; depth < queues_.size(); ++depth) {
    std::vector<Slot>& queue = queues_[depth];
    world.workers().ForEachRange(queue.size(), kMoversInARange, [&](size_t begin, size_t end) {
      const std::span<const Slot> slots = std::span(queue).subspan(begin, end - begin);
      depth == 0 ? ResolveRoots(world, slots) : ResolveChildren(world, slots);
      then(slots);
    });
    evaluations_ += queue.size();
    queue.clear();
  }
}

// A large world is far larger than the processor's cache. A walker whose segment lasts needs only
// its entry; the others are put aside, and their memory is asked for all at once.
void TransformCache::ResolveRoots(const World& world, std::span<const Slot> slots) {
  const double now = world.time();
  std::array<Slot, kMoversInARange> buffer;
  size_t count = 0;
  std::array<Entry*, kMoversInARange> entries;
  for (size_t i = 0; i < slots.size(); ++i) entries[i] = &EntryOf(slots[i]);
  for (size_t i = 0; i < std::min(kMoversAhead, slots.size()); ++i) orrery::Prefetch(*entries[i]);
  for (size_t i = 0; i < slots.size(); ++i) {
    if (i + kMoversAhead < slots.size()) orrery::Prefetch(*entries[i + kMoversAhead]);
    Entry& entry = *entries[i];
    const bool unedited =
        world.last_edit() <= entry.revision || world.stamps(slots[i]).Latest() <= entry.revision;
    if (unedited && entry.segment.Lasts(now)) {
      entry.segment.Move(now, entry.resolved.transform);
      entry.resolved.moved = std::max(entry.resolved.moved, world.last_tick_);
      entry.revision = world.revision();
    } else {
      buffer[count++] = slots[i];
    }
  }

  const std::span<const Slot> others = std::span(buffer).first(count);
  world.entities().PrefetchMotions(others);
  for (const Slot slot : others) {
    Entry& entry = EntryOf(slot);
    Store(world, RootTransformAt(world.entity(slot).placement, now, entry.segment), entry);
  }
}

void TransformCache::ResolveChildren(const World& world, std::span<const Slot> slots) {
  for (size_t i = 0; i < slots.size(); ++i) {
    world.entities().PrefetchPlacement(slots[std::min(i + kMoversAhead, slots.size() - 1)]);
    const Entity& entity = world.entity(slots[i]);
    const Transform& carrier = world.IsMoving(entity.parent)
                                   ? EntryOf(entity.parent).resolved.transform
                                   : world.motion_.rest_transform(entity.parent);
    Entry& entry = EntryOf(slots[i]);
    entry.segment = {};
    Store(world, CarriedBy(world.entities(), carrier, entity, world.time()), entry);
  }
}

void TransformCache::Store(const World& world, const Transform& transform, Entry& entry) {
  // A new entry has no transform to compare with, nor has one whose entity has rested meanwhile.
  if (transform != entry.resolved.transform || world.stamps(entry.slot).moved > entry.revision) {
    entry.resolved = {transform, world.MovedAt(entry.slot)};
  }
  entry.revision = world.revision();
}

}  // namespace orrery
