#include "server/host/replication/shared_update_cache.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "sim/base/prefetch.h"

namespace orrery::server {
namespace {

constexpr size_t kRefreshGrain = 2048;
constexpr size_t kEntriesAhead = 8;
// A longer path would make one entity's description a large share of a message.
constexpr size_t kMaxPredictedPoints = 20'000;

size_t PointCount(const Placement& placement) {
  size_t count = 0;
  for (const Motion& motion : placement.motions) {
    if (const auto* path = std::get_if<Path>(&motion.kind)) count += path->route.size();
  }
  return count;
}

// Whether the entity, or an ancestor, is placed by a function of time.
bool IsEvaluated(const World& world, Slot slot) {
  for (; slot != kNoSlot; slot = world.entity(slot).parent) {
    const Entity& entity = world.entity(slot);
    if (PointCount(entity.placement) > kMaxPredictedPoints) return false;
    if (!entity.placement.motions.empty() || entity.placement.glide) return true;
    if (entity.socket_node != kNone) return true;
  }
  return false;
}

}  // namespace

void SharedUpdateCache::BeginRound(const World& world) {
  previous_revision_ = std::exchange(revision_, world.revision());
  demand_ = {};
  rows_.Reserve(world.entities().slot_count());
  for (IndexSet* const slots : {&wanted_, &transforms_wanted_}) {
    slots->Clear();
    slots->Reserve(world.entities().slot_count());
  }
  transforms_.Begin(world);
  descriptions_.BeginRound();
}

void SharedUpdateCache::WantStream(const ReplicationOptions& options, uint64_t first_event) {
  demand_.predicted |= options.predicted();
  uint64_t& first =
      options.WantsMarkers() ? demand_.first_event : demand_.first_event_without_markers;
  first = std::min(first, first_event);
}

void SharedUpdateCache::Refresh(const World& world) {
  wanted_.List(wanted_slots_);
  AddMissingRows();
  Workers& workers = wanted_slots_.size() > kRefreshGrain ? world.workers() : Workers::Serial();
  if (demand_.predicted) {
    workers.ForEachRange(wanted_slots_.size(), kRefreshGrain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) Classify(world, wanted_slots_[i]);
    });
  }

  // A mover is sampled as soon as it is evaluated. That leaves the entities at rest, and those that
  // were evaluated for a survey.
  sampled_slots_.clear();
  for (const Slot slot : wanted_slots_) {
    if (!transforms_wanted_.Contains(slot) && (*this)[slot].evaluated) continue;
    if (!transforms_.Want(world, slot)) sampled_slots_.push_back(slot);
  }
  transforms_.Resolve(world, [&](std::span<const Slot> slots) { SampleTransforms(world, slots); });

  // An extra first range indexes the events, so that one thread does that while others take slots.
  workers.ForEachRange(
      kRefreshGrain + sampled_slots_.size(), kRefreshGrain, [&](size_t begin, size_t end) {
        if (begin == 0) return RefreshEvents(world.events());
        SampleTransforms(world,
                         std::span(sampled_slots_).subspan(begin - kRefreshGrain, end - begin));
      });
}

void SharedUpdateCache::Sweep() {
  rows_.Sweep();
  sweep_at_ = rows_.size() + rows_.size() / 2;
}

void SharedUpdateCache::AddMissingRows() {
  for (const Slot slot : wanted_slots_) {
    if (rows_[slot] != SlotMap::kAbsent) continue;
    const uint32_t row = rows_.Add(slot);
    if (row == entries_.size()) {
      entries_.emplace_back();
      samples_.emplace_back();
    } else {
      entries_[row] = {};
      samples_[row] = {};
    }
  }
}

void SharedUpdateCache::RefreshEvents(const EventLog& log) {
  all_events_.Rebuild(log, demand_.first_event, /*with_markers=*/true);
  events_without_markers_.Rebuild(log, demand_.first_event_without_markers, /*with_markers=*/false);
}

void SharedUpdateCache::SampleTransforms(const World& world, std::span<const Slot> slots) {
  const Observer observer(world, transforms_);
  const bool edited = world.last_edit() > previous_revision_;
  const auto prefetch = [&](size_t i) {
    if (i >= slots.size()) return;
    observer.PrefetchTransform(slots[i]);
    if (edited) Prefetch(world.stamps(slots[i]));
    if (const uint32_t row = rows_[slots[i]]; row != SlotMap::kAbsent) {
      Prefetch(samples_[row]);
      __builtin_prefetch(&entries_[row]);
    }
  };
  for (size_t i = 0; i < kEntriesAhead; ++i) prefetch(i);
  for (size_t i = 0; i < slots.size(); ++i) {
    prefetch(i + kEntriesAhead);
    SampleTransform(observer, slots[i]);
  }
}

void SharedUpdateCache::Classify(const World& world, Slot slot) {
  Entry& entry = entries_[rows_[slot]];
  const bool child = world.depth(slot) > 0;
  const uint64_t since = std::exchange(samples_[rows_[slot]].classified_revision, revision_);
  if (!child && world.stamps(slot).Latest() <= since) return;
  const Slot parent = world.entity(slot).parent;
  entry.evaluated = IsEvaluated(world, slot);
  entry.needs_exact_parent = child && entry.evaluated && !IsEvaluated(world, parent);
  if (entry.needs_exact_parent && rows_[parent] != SlotMap::kAbsent) {
    std::atomic_ref(samples_[rows_[parent]].child_revision)
        .store(revision_, std::memory_order_relaxed);
  }
}

void SharedUpdateCache::SampleTransform(const Observer& observer, Slot slot) {
  constexpr EntityParts kDescribed = kReplicatedParts.Without(EntityPart::kPlacement);
  const World& world = observer.world();
  const uint32_t row = rows_[slot];
  if (row == SlotMap::kAbsent) return;  // It was evaluated only for a descendant.
  Entry& entry = entries_[row];
  Sample& sample = samples_[row];
  const uint64_t since = std::exchange(sample.revision, revision_);
  if (world.last_edit() > since && world.stamps(slot).Latest(kDescribed) > since) {
    ++entry.description_version;
  }
  entry.moving = world.IsMoving(slot);
  if (observer.MovedAt(slot) <= since) return;

  const Transform transform = observer.SharedTransformOf(slot);
  if (std::exchange(sample.scale, transform.scale) != transform.scale) ++entry.description_version;
  const std::optional<wire::GridPoint> point = wire::ToGrid(transform);
  entry.off_grid = !point;
  if (point && *point != entry.track.point) {
    entry.code = wire::Step(entry.track, *point);
    ++entry.steps;
  }
}

}  // namespace orrery::server
