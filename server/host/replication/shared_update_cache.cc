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

void StepTo(const Transform& transform, SharedUpdateCache::Entry& entry) {
  const std::optional<wire::GridPoint> point = wire::ToGrid(transform);
  entry.off_grid = !point;
  if (point && *point != entry.track.point) {
    entry.code = wire::Step(entry.track, *point);
    ++entry.steps;
  }
}

Workers& WorkersFor(const World& world, size_t count) {
  return count > kRefreshGrain ? world.workers() : Workers::Serial();
}

}  // namespace

void SharedUpdateCache::BeginRound(const World& world) {
  previous_revision_ = std::exchange(revision_, world.revision());
  if (std::exchange(time_, world.time()) != world.time()) last_tick_ = revision_;
  demand_ = {};
  rows_.Reserve(world.entities().slot_count());
  for (IndexSet& rows : wanted_) rows.Clear();
  entrants_.clear();
  transforms_.Begin(world);
  descriptions_.BeginRound();
}

void SharedUpdateCache::WantStream(const ReplicationOptions& options, uint64_t first_event) {
  uint64_t& first =
      options.WantsMarkers() ? demand_.first_event : demand_.first_event_without_markers;
  first = std::min(first, first_event);
}

void SharedUpdateCache::Refresh(const World& world) {
  AddEntrants();
  IndexSet& sampled = Wanted(Need::kGridPoint);
  if (world.moving_count() > 0 && !sampled.empty()) segments_.Reserve(rows_.end());
  sampled.InsertAll(Wanted(Need::kTransform));
  wanted_count_ = ClassifyPredicted(world);
  sampled.List(listed_rows_);
  wanted_count_ += listed_rows_.size();
  if (!segments_.empty()) StepWalkers(world);
  SampleOthers(world);
}

void SharedUpdateCache::Sweep() {
  rows_.Sweep();
  sweep_at_ = rows_.size() + rows_.size() / 2;
}

// They get their rows in the order of their slots, so that the world's arrays are read forward.
void SharedUpdateCache::AddEntrants() {
  std::ranges::sort(entrants_);
  for (const auto& [slot, need] : entrants_) {
    Want(RowOf(slot) == kNoRow ? AddRow(slot) : RowOf(slot), need);
  }
}

Row SharedUpdateCache::AddRow(Slot slot) {
  const Row row = rows_.Add(slot);
  if (row == entries_.size()) {
    entries_.emplace_back();
    samples_.emplace_back();
    for (IndexSet& rows : wanted_) rows.Reserve(rows_.end());
  } else {
    entries_[row] = {};
    samples_[row] = {};
    segments_.Set(row, {}, revision_);
  }
  descriptions_.StartRow(row);
  return row;
}

// Those that the clients do not evaluate are then wanted as grid points. It returns how many
// are left that need no sample.
size_t SharedUpdateCache::ClassifyPredicted(const World& world) {
  Wanted(Need::kPrediction).List(listed_rows_);
  WorkersFor(world, listed_rows_.size())
      .ForEachRange(listed_rows_.size(), kRefreshGrain, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) Classify(world, listed_rows_[i]);
      });
  size_t unsampled = 0;
  for (const Row row : listed_rows_) {
    if (!entries_[row].evaluated) {
      Want(row, Need::kGridPoint);
    } else if (!Wanted(Need::kGridPoint).Contains(row)) {
      ++unsampled;
    }
  }
  return unsampled;
}

void SharedUpdateCache::Classify(const World& world, Row row) {
  const Slot slot = rows_.SlotOf(row);
  const bool child = world.depth(slot) > 0;
  const uint64_t since = std::exchange(samples_[row].classified_revision, revision_);
  if (!child && world.stamps(slot).Latest() <= since) return;
  const Slot parent = world.entity(slot).parent;
  Entry& entry = entries_[row];
  entry.evaluated = IsEvaluated(world, slot);
  entry.needs_exact_parent = child && entry.evaluated && !IsEvaluated(world, parent);
  if (entry.needs_exact_parent && RowOf(parent) != kNoRow) {
    std::atomic_ref(samples_[RowOf(parent)].child_revision)
        .store(revision_, std::memory_order_relaxed);
  }
}

// It takes the walkers off the list, but for those whose exact transforms are wanted.
void SharedUpdateCache::StepWalkers(const World& world) {
  const IndexSet& exact = Wanted(Need::kTransform);
  const auto step_batch = [&](size_t begin, size_t end) {
    const std::span<Row> rows = std::span(listed_rows_).subspan(begin, end - begin);
    std::array<bool, SegmentTable::kBatchSize> current;
    segments_.Renew(world, rows_, rows, current);
    Transform transform;
    for (size_t i = 0; i < rows.size(); ++i) {
      Prefetch(entries_[rows[std::min(i + kEntriesAhead, rows.size() - 1)]]);
      if (!current[i] || exact.Contains(rows[i])) continue;
      segments_[rows[i]].Move(time_, transform);
      StepTo(transform, entries_[std::exchange(rows[i], kNoRow)]);
    }
  };
  WorkersFor(world, listed_rows_.size())
      .ForEachRange(listed_rows_.size(), SegmentTable::kBatchSize, step_batch);
  std::erase(listed_rows_, kNoRow);
}

// A mover is sampled as soon as it is evaluated. That leaves the entities at rest, and those that
// were evaluated for a survey.
void SharedUpdateCache::SampleOthers(const World& world) {
  sampled_slots_.clear();
  for (const Row row : listed_rows_) {
    const Slot slot = rows_.SlotOf(row);
    if (!transforms_.Want(world, slot)) sampled_slots_.push_back(slot);
  }
  transforms_.Resolve(world, [&](std::span<const Slot> slots) { SampleTransforms(world, slots); });

  // An extra first range indexes the events, so that one thread does that while others take slots.
  const auto sample_range = [&](size_t begin, size_t end) {
    if (begin == 0) return RefreshEvents(world.events());
    SampleTransforms(world, std::span(sampled_slots_).subspan(begin - kRefreshGrain, end - begin));
  };
  WorkersFor(world, sampled_slots_.size())
      .ForEachRange(kRefreshGrain + sampled_slots_.size(), kRefreshGrain, sample_range);
}

void SharedUpdateCache::SampleTransforms(const World& world, std::span<const Slot> slots) {
  const Observer observer(world, transforms_);
  const bool edited = world.last_edit() > previous_revision_;
  const auto prefetch = [&](size_t i) {
    if (i >= slots.size()) return;
    observer.PrefetchTransform(slots[i]);
    if (edited) Prefetch(world.stamps(slots[i]));
    if (const Row row = RowOf(slots[i]); row != kNoRow) {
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

void SharedUpdateCache::SampleTransform(const Observer& observer, Slot slot) {
  constexpr EntityParts kDescribed = kReplicatedParts.Without(EntityPart::kPlacement);
  const World& world = observer.world();
  const Row row = RowOf(slot);
  if (row == kNoRow) return;  // It was evaluated only for a descendant.
  Entry& entry = entries_[row];
  Sample& sample = samples_[row];
  const uint64_t since = std::exchange(sample.revision, revision_);
  if (world.last_edit() > since && world.stamps(slot).Latest(kDescribed) > since) {
    ++entry.description_version;
  }
  entry.moving = world.IsMoving(slot);
  sample.moved = std::max(MovedAt(row), observer.MovedAt(slot));
  if (!segments_.empty()) {
    segments_.Set(row, entry.moving ? transforms_.SegmentOf(slot) : PathSegment(), revision_);
  }
  if (sample.moved <= since) return;

  const Transform transform = observer.SharedTransformOf(slot);
  if (std::exchange(sample.scale, transform.scale) != transform.scale) ++entry.description_version;
  StepTo(transform, entry);
}

void SharedUpdateCache::RefreshEvents(const EventLog& log) {
  all_events_.Rebuild(log, demand_.first_event, /*with_markers=*/true);
  events_without_markers_.Rebuild(log, demand_.first_event_without_markers, /*with_markers=*/false);
}

}  // namespace orrery::server
