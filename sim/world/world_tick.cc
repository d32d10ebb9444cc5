// How a world moves with time. Commands are in world.cc.
//
// A large world is far larger than the cache, so these loops read flat arrays where they can, and
// elsewhere ask for memory some turns before they need it.

#include <algorithm>
#include <array>
#include <utility>

#include "sim/base/prefetch.h"
#include "sim/world/entities/hierarchy.h"
#include "sim/world/world.h"

namespace orrery {
namespace {

constexpr size_t kTurnsAhead = 4;
constexpr size_t kStampsAhead = 24;

constexpr uint64_t kMostTicksAlone = 256;
constexpr uint64_t kFloodOfEvents = 1 << 20;

void PrefetchMotion(const Entity& entity) { entity.placement.motions.Prefetch(sizeof(Motion)); }

}  // namespace

void World::Advance(uint64_t ticks) {
  const uint64_t from = std::exchange(tick_, tick_ + ticks);
  ++revision_;
  // The two share nothing that either writes. Events take one thread, which then helps to move.
  const size_t parts_a_thread = movers_.size() > Octree::kMovesAtOnce ? 1 : 2;
  workers_->ForEachRange(2, parts_a_thread, [&](size_t begin, size_t end) {
    if (begin == 0) MoveAll();
    if (end == 2) RaiseDueEvents(from);
  });
}

void World::MoveAll() {
  octree_.Move(movers_.walkers(), *workers_,
               [&](size_t first, std::span<Sphere> bounds) { MoveWalkers(first, bounds); });
  DropStopped();
  for (uint32_t depth = 0; depth < movers_.depth_count(); ++depth) MoveLevel(depth);
}

void World::MoveWalkers(size_t first, std::span<Sphere> bounds) {
  const double now = time();
  const std::span<const Slot> slots = movers_.walkers().subspan(first, bounds.size());
  const std::span<PathSegment> legs = movers_.legs().subspan(first, bounds.size());
  std::array<uint32_t, Octree::kMovesAtOnce> indices;
  const std::span<const uint32_t> ended =
      std::span(indices).first(PathSegment::MoveLasting(legs, now, slots, transforms_, indices));

  // An entity leads to its motion, and that to its route. Each step is asked for all at once.
  for (const size_t i : ended) entities_.PrefetchPlacement(slots[i]);
  for (const size_t i : ended) PrefetchMotion(entities_[slots[i]]);
  for (const size_t i : ended) {
    std::get<Path>(entities_[slots[i]].placement.motions[0].kind).route.Prefetch();
  }
  for (const size_t i : ended) {
    legs[i] = PathSegment::Of(entities_[slots[i]].placement, now);
    if (legs[i].empty()) {
      MoveOne(slots[i], now);
    } else {
      legs[i].Move(now, transforms_[slots[i]]);
    }
  }

  for (size_t i = 0; i < slots.size(); ++i) {
    __builtin_prefetch(&stamps_[slots[std::min(i + kStampsAhead, slots.size() - 1)]].moved);
    if (!legs[i].empty()) stamps_[slots[i]].moved = revision_;
    bounds[i] = BoundsNow(slots[i]);
  }
}

void World::MoveLevel(uint32_t depth) {
  const double now = time();
  octree_.Move(movers_.AtDepth(depth), *workers_, [&](size_t first, std::span<Sphere> bounds) {
    const std::span<const Slot> slots = movers_.AtDepth(depth).subspan(first);
    for (size_t i = 0; i < bounds.size(); ++i) {
      if (i + 2 * kTurnsAhead < slots.size()) {
        entities_.PrefetchPlacement(slots[i + 2 * kTurnsAhead]);
        PrefetchMotion(entities_[slots[i + kTurnsAhead]]);
      }
      MoveOne(slots[i], now);
    }
    for (size_t i = 0; i < bounds.size(); ++i) bounds[i] = BoundsNow(slots[i]);
  });
  DropStopped();
}

void World::MoveOne(Slot slot, double now) {
  const Entity& entity = entities_[slot];
  if (!KeepsMoving(entity, now)) {
    const std::lock_guard lock(stopped_mutex_);
    stopped_.push_back(slot);
  }
  Retransform(slot, TransformFromParent(entity, now));
}

void World::DropStopped() {
  std::ranges::sort(stopped_);  // Whichever thread came first.
  for (const Slot slot : stopped_) movers_.Remove(slot);
  stopped_.clear();
}

// Skipped ticks are taken one by one, so that no more events wait to be sorted than in any other.
// After a long gap, or a flood of them, the rest are taken together: that bounds the work.
void World::RaiseDueEvents(uint64_t from) {
  const uint64_t last_alone = from + kMostTicksAlone;
  const uint64_t flood = events_.end() + kFloodOfEvents;
  while (from < tick_) {
    const uint64_t to = from < last_alone && events_.end() < flood ? from + 1 : tick_;
    CollectAnimationEvents(TimeOf(from), TimeOf(to));
    CollectArrivals(TimeOf(from), TimeOf(to));
    events_.Commit();
    from = to;
  }
}

void World::CollectAnimationEvents(double from, double to) {
  due_.clear();
  animation_timers_.TakeDue(to, due_);
  for (size_t i = 0; i < due_.size(); ++i) {
    if (i + kTurnsAhead < due_.size()) {
      Prefetch(&entities_[due_[i + kTurnsAhead]].id, sizeof(Entity) - sizeof(Placement));
    }
    const Entity& entity = entities_[due_[i]];
    const auto add = [&](const AnimationEvent& event) {
      events_.Stage(Event::Of(entity, event), tick_);
    };
    animation_timers_.Set(due_[i],
                          CollectEvents(entity.model->rig(), entity.controller, from, to, add));
  }
}

void World::CollectArrivals(double from, double to) {
  due_.clear();
  arrival_timers_.TakeDue(to, due_);
  for (const Slot slot : due_) {
    const Entity& entity = entities_[slot];
    double arrival = from;
    while ((arrival = entity.placement.NextArrival(arrival)) <= to) {
      events_.Stage({Event::Kind::kArrival, arrival, entity.id, entity.name}, tick_);
    }
    arrival_timers_.Set(slot, arrival);
  }
}

}  // namespace orrery
