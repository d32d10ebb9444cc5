#include "server/host/replication/digest.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "server/host/replication/describe.h"
#include "sim/base/prefetch.h"

namespace orrery::server {
namespace {

constexpr size_t kRefreshGrain = 2048;
constexpr size_t kEntriesAhead = 8;
// More would make one entity's description a large share of a message.
constexpr size_t kMaxPredictedPoints = 20'000;

size_t PointCount(const Placement& placement) {
  size_t count = 0;
  for (const Motion& motion : placement.motions) {
    if (const auto* path = std::get_if<Path>(&motion.kind)) count += path->route.size();
  }
  return count;
}

// Whether the entity, or something that carries it, is placed by a function of time.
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

void Digest::Begin(const World& world) {
  entries_.resize(world.entities().slot_count());
  sources_.resize(entries_.size());
  wanted_.resize(entries_.size() / 64 + 1);
  for (Shard& shard : shards_) shard.parts.clear();
}

void Digest::Refresh(const World& world, bool predicted, uint64_t first_event) {
  wanted_slots_.clear();
  for (size_t word = 0; word < wanted_.size(); ++word) {
    for (uint64_t& bits = wanted_[word]; bits != 0; bits &= bits - 1) {
      wanted_slots_.push_back(64 * word + std::countr_zero(bits));
    }
  }
  if (predicted) predictions_.resize(entries_.size());
  // The events are indexed meanwhile, as if they were the first range.
  Workers& workers = wanted_slots_.size() > kRefreshGrain ? world.workers() : Workers::Serial();
  workers.ForEachRange(
      kRefreshGrain + wanted_slots_.size(), kRefreshGrain, [&](size_t begin, size_t end) {
        if (begin == 0) return events_.Rebuild(world.events(), first_event);
        Refresh(world, std::span(wanted_slots_).subspan(begin - kRefreshGrain, end - begin),
                predicted);
      });
}

void Digest::Refresh(const World& world, std::span<const Slot> slots, bool predicted) {
  for (size_t i = 0; i < slots.size(); ++i) {
    const Slot later = slots[std::min(i + kEntriesAhead, slots.size() - 1)];
    Prefetch(world.stamps(later));
    Prefetch(world.transform(later));
    Prefetch(sources_[later]);
    __builtin_prefetch(&entries_[later]);
    Follow(world, slots[i]);
    if (predicted) Classify(world, slots[i]);
  }
}

void Digest::Follow(const World& world, Slot slot) {
  Entry& entry = entries_[slot];
  Source& source = sources_[slot];
  const Stamps& stamps = world.stamps(slot);
  const uint64_t since = std::exchange(source.revision, world.revision());
  if (stamps.Latest(EntityParts::All().Without(EntityPart::kPlacement)) > since)
    ++entry.descriptions;
  if (stamps.moved <= since) return;

  const Transform& transform = world.transform(slot);
  if (transform.scale != source.scale) {
    source.scale = transform.scale;
    ++entry.descriptions;
  }
  const std::optional<wire::GridPoint> point = wire::ToGrid(transform);
  entry.off_grid = !point;
  if (point && *point != entry.track.point) {
    entry.code = wire::Step(entry.track, *point);
    ++entry.steps;
  }
}

void Digest::Classify(const World& world, Slot slot) {
  Entry& entry = entries_[slot];
  uint64_t& classified = predictions_[slot].classified;
  const Stamps& stamps = world.stamps(slot);
  const bool child = world.depth(slot) > 0;
  if (child || classified < stamps.Latest({EntityPart::kIdentity, EntityPart::kPlacement})) {
    entry.evaluated = IsEvaluated(world, slot);
    classified = world.revision();
  }
  if (child && entry.evaluated) {
    std::atomic_ref(predictions_[world.entity(slot).parent].carried)
        .store(world.revision(), std::memory_order_relaxed);
  }
}

const std::string& Digest::Description(const World& world, Slot slot, bool with_placement) {
  return Serialized(world, slot,
                    with_placement ? Part::kDescriptionWithPlacement : Part::kDescription);
}

const std::string& Digest::Joints(const World& world, Slot slot) {
  return Serialized(world, slot, Part::kJoints);
}

const std::string& Digest::Serialized(const World& world, Slot slot, Part part) {
  Shard& shard = shards_[slot % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  std::string& bytes = shard.parts[{slot, part}];
  if (bytes.empty()) {
    const Observer shared(world);
    bytes = part == Part::kJoints
                ? SerializeJoints(shared, slot)
                : SerializeEntity(shared, slot, part == Part::kDescriptionWithPlacement);
  }
  return bytes;
}

}  // namespace orrery::server
