#include "server/host/replication/digest.h"

#include <algorithm>
#include <cstring>

#include "server/host/replication/describe.h"

namespace orrery::server {
namespace {

constexpr size_t kRefreshGrain = 2048;
// More would make one entity's description a large share of a message.
constexpr size_t kMaxPredictedPoints = 20'000;

size_t PointCount(const Placement& placement) {
  size_t count = 0;
  for (const Motion& motion : placement.motions) {
    if (const auto* path = std::get_if<Path>(&motion.kind)) count += path->route->points().size();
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

void Follow(const World& world, Slot slot, Digest::Entry& entry) {
  const Stamps& stamps = world.stamps(slot);
  entry.redescribed = std::max({entry.redescribed, stamps.described, stamps.animated});
  if (std::exchange(entry.moved, stamps.moved) == stamps.moved) return;

  const Transform& transform = world.transform(slot);
  if (transform.scale != entry.scale) {
    entry.scale = transform.scale;
    entry.redescribed = world.revision();
  }
  const std::optional<wire::GridPoint> point = wire::ToGrid(transform);
  entry.off_grid = !point;
  if (point && *point != entry.track.point) {
    entry.code = wire::Step(entry.track, *point);
    ++entry.steps;
  }
}

}  // namespace

void Digest::Begin(const World& world) {
  entries_.resize(world.entities().slot_count());
  wanted_.resize(entries_.size());
  for (Shard& shard : shards_) shard.parts.clear();
}

void Digest::Refresh(const World& world, bool predicted, uint64_t first_event) {
  world.workers().ForEachRange(wanted_.size(), kRefreshGrain, [&](size_t begin, size_t end) {
    for (size_t slot = begin; slot < end; ++slot) {
      if (wanted_[slot] == 0) {
        const void* const next = std::memchr(&wanted_[slot], 1, end - slot);
        if (next == nullptr) break;
        slot = static_cast<const uint8_t*>(next) - wanted_.data();
      }
      wanted_[slot] = 0;
      Follow(world, slot, entries_[slot]);
      if (predicted) Classify(world, slot);
    }
  });
  IndexEvents(world.events(), first_event);
}

void Digest::Classify(const World& world, Slot slot) {
  Entry& entry = entries_[slot];
  const Stamps& stamps = world.stamps(slot);
  const bool child = world.depth(slot) > 0;
  if (child || entry.classified < std::max(stamps.placed, stamps.described)) {
    entry.evaluated = IsEvaluated(world, slot);
    entry.classified = world.revision();
  }
  if (child && entry.evaluated) {
    std::atomic_ref(entries_[world.entity(slot).parent].carried)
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

void Digest::IndexEvents(const EventLog& log, uint64_t first) {
  events_.clear();
  for (uint64_t number = std::max(first, log.begin()); number < log.end(); ++number) {
    const Event& event = log[number];
    events_[event.entity_id].push_back(number);
    if (event.other_id != 0) events_[event.other_id].push_back(number);
  }
}

std::span<const uint64_t> Digest::EventsOf(EntityId id) const {
  const auto found = events_.find(id);
  if (found == events_.end()) return {};
  return {found->second.data(), found->second.size()};
}

}  // namespace orrery::server
