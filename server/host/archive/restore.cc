#include "server/host/archive/restore.h"

#include <absl/container/flat_hash_map.h>
#include <google/protobuf/arena.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>

#include "proto/wire/world/entity.h"
#include "proto/wire/world/lighting.h"
#include "proto/wire/world/navigation.h"
#include "server/host/archive/entity_state.h"
#include "server/host/archive/prefault.h"
#include "server/host/archive/trimmed_controller.h"
#include "server/log/log.h"
#include "sim/base/error.h"
#include "sim/base/workers.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

constexpr size_t kEntitiesAtOnce = 4096;
// An ordinary entity's message fits, so parsing it allocates nothing.
constexpr size_t kMessageBytes = 8192;

// Lets many threads use a lookup, and asks it only once for each name.
class SharedModelLookup {
 public:
  explicit SharedModelLookup(ModelLookup find_model) : find_model_(find_model) {}

  absl::StatusOr<ModelRef> Find(const std::string& name) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = answers_.try_emplace(name);
    if (is_new) entry->second = find_model_(name);
    return entry->second;
  }

 private:
  const ModelLookup find_model_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, absl::StatusOr<ModelRef>> answers_;
};

// Turns stored entities into those of a WorldState, on one thread.
class EntityDecoder {
 public:
  EntityDecoder(const LoggedEntities& logged, SharedModelLookup& models)
      : logged_(logged), models_(models) {}

  absl::Status Decode(size_t index, Entity& entity, EntityId& parent_id) {
    ORRERY_RETURN_IF_ERROR(logged_.Read(index, state_));
    google::protobuf::Arena arena(memory_.data(), memory_.size());
    v1::Entity& message = *google::protobuf::Arena::CreateMessage<v1::Entity>(&arena);
    ORRERY_RETURN_IF_ERROR(JoinParts(state_, message));
    entity.id = state_.id();
    entity.transient = state_.transient();
    parent_id = message.parent_id();
    if (!message.model().empty()) ORRERY_RETURN_IF_ERROR(DecodeAnimation(message, entity));
    return wire::FromProto(message, EntityParts::All().Without(EntityPart::kController), entity);
  }

  // Whether a controller has lost something that its model no longer has.
  bool trimmed() const { return trimmed_; }

 private:
  absl::Status DecodeAnimation(const v1::Entity& message, Entity& entity) {
    if (!last_model_ || last_model_->name != message.model()) {
      ORRERY_ASSIGN_OR_RETURN(last_model_, models_.Find(message.model()));
    }
    entity.model = last_model_;
    if (!wire::FromProto(message, {EntityPart::kController}, entity).ok()) {
      entity.controller = TrimmedController(message.controller(), entity.model->rig());
      trimmed_ = true;
    }
    return absl::OkStatus();
  }

  const LoggedEntities& logged_;
  SharedModelLookup& models_;
  ModelRef last_model_;
  stored::EntityState state_;
  alignas(std::max_align_t) std::array<char, kMessageBytes> memory_{};
  bool trimmed_ = false;
};

LargeVector<Entity> BlankEntities(size_t count, Workers& workers) {
  LargeVector<Entity> entities;
  // The world takes this array over, and its next spawn should not have to move it.
  entities.reserve(count + count / 8);
  // Two threads that wait for the same huge page gain nothing, so the ranges are long.
  workers.ForEachRange(count, 16 * kEntitiesAtOnce, [&](size_t begin, size_t end) {
    Prefault(entities.data() + begin, (end - begin) * sizeof(Entity));
  });
  entities.resize(count);
  return entities;
}

// An error is that of the first entity that has one, at any number of threads.
absl::Status DecodeEntities(const Replay& replay, ModelLookup find_model, int threads,
                            WorldState& state) {
  const size_t count = replay.entities.size();
  const size_t ranges = count / kEntitiesAtOnce + 1;
  // The threads are not the ticks' pool, which other worlds may be using meanwhile.
  Workers workers(static_cast<int>(std::min<size_t>(threads, ranges)));
  state.entities = BlankEntities(count, workers);
  state.parent_ids.resize(count);

  SharedModelLookup models(find_model);
  std::vector<absl::Status> statuses(ranges);
  std::atomic<bool> trimmed = false;
  workers.ForEachRange(count, kEntitiesAtOnce, [&](size_t begin, size_t end) {
    EntityDecoder decoder(replay.entities, models);
    for (size_t i = begin; i < end; ++i) {
      const absl::Status status = decoder.Decode(i, state.entities[i], state.parent_ids[i]);
      if (status.ok()) continue;
      statuses[begin / kEntitiesAtOnce] =
          Within(absl::StrFormat("entity %d", replay.entities.id(i)), status);
      return;
    }
    if (decoder.trimmed()) trimmed = true;
  });
  for (const absl::Status& status : statuses) ORRERY_RETURN_IF_ERROR(status);
  if (trimmed) {
    LogWarning("world %s: some animations named clips or nodes that their models no longer have",
               Quoted(replay.world.name));
  }
  return absl::OkStatus();
}

WorldOptions OptionsOf(const stored::WorldHeader& header) {
  return {.tick_hz = header.tick_hz(),
          .octree = {header.octree_leaf_size(), header.octree_max_depth()},
          .markers = header.watched_markers() ? MarkerScope::kWatched : MarkerScope::kAll,
          .navigation = wire::FromProto(header.navigation())};
}

}  // namespace

absl::StatusOr<StoredWorld> Restore(const Replay& replay, ModelLookup find_model, int threads) {
  const stored::WorldHeader& header = replay.header;
  ORRERY_RETURN_IF_ERROR(CheckPositive("tickHz", header.tick_hz()));
  ORRERY_RETURN_IF_ERROR(CheckPositive("pace", header.pace()));
  StoredWorld world{.options = OptionsOf(header),
                    .paused = header.paused(),
                    .pace = header.pace(),
                    .state = {.tick = header.tick(),
                              .revision = header.revision(),
                              .last_id = header.highest_id()},
                    .receipts = replay.receipts,
                    .clock_map = replay.clock_map};
  // A world of format 1 has no segments, and does not say when it went down.
  if (!world.clock_map.segments().empty()) {
    world.clock_map.Add({.utc = absl::FromUnixMicros(header.unix_micros()),
                         .time = static_cast<double>(header.tick()) / header.tick_hz(),
                         .down = true});
  }
  ORRERY_RETURN_IF_ERROR(world.options.navigation.Validate());
  ORRERY_ASSIGN_OR_RETURN(world.state.lighting, wire::FromProto(header.lighting()));
  ORRERY_RETURN_IF_ERROR(DecodeEntities(replay, find_model, threads, world.state));
  return world;
}

}  // namespace orrery::server
