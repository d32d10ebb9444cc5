#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "sim/base/workers.h"
#include "sim/spatial/octree.h"
#include "sim/world/commands/command.h"
#include "sim/world/entities/entity_table.h"
#include "sim/world/entities/limits.h"
#include "sim/world/entities/transaction.h"
#include "sim/world/event.h"
#include "sim/world/movers.h"
#include "sim/world/stamps.h"
#include "sim/world/timer_table.h"

namespace orrery {

struct WorldOptions {
  double tick_hz = 30;
  OctreeOptions octree;
  WorldLimits limits;
};

// All that a world needs to go on from where another stood.
struct WorldState {
  struct Member {
    Entity entity;  // Its `parent` and `socket_node` are ignored.
    EntityId parent_id = 0;
  };

  uint64_t tick = 0;
  uint64_t revision = 1;
  EntityId last_id = 0;
  Lighting lighting;
  std::vector<Member> members;  // By id.
};

// Entities, their world transforms and the octree over them, always up to date with each other.
// One thread changes a world; between changes, any number may read it. The same commands at the
// same ticks give the same state at any number of threads.
class World {
 public:
  explicit World(const WorldOptions& options = {}, Workers& workers = Workers::Serial());

  // All or nothing. An error names the command, as in "commands[2].spawn: ...".
  absl::StatusOr<Applied> Apply(std::span<const Command> commands, ModelLookup find_model);

  // Goes `ticks` ahead in one stride, raising every event on the way. An entity at rest costs
  // nothing, and once the arrays have grown nothing is allocated.
  void Advance(uint64_t ticks = 1);

  // Gives `model` to every entity that has another revision of it. Returns the entities touched.
  std::vector<EntityId> Rebind(const ModelRef& model);
  // The same, but it looks only at `candidates`, some of which may be gone.
  std::vector<EntityId> Rebind(const ModelRef& model, std::span<const EntityId> candidates);

  // Fills a new world, whatever its limits. After an error it is still empty.
  absl::Status Restore(WorldState state);

  // Makes Apply refuse a batch that would give out a higher id.
  void LimitIds(EntityId highest) { id_limit_ = highest; }

  void Raise(const Event& event) { events_.Append(event, tick_); }

  uint64_t tick() const { return tick_; }
  double time() const { return TimeOf(tick_); }
  // Every Apply, Advance and Rebind raises it.
  uint64_t revision() const { return revision_; }
  // The revision at which an entity last despawned.
  uint64_t last_despawn() const { return last_despawn_; }
  EntityId last_id() const { return last_id_; }
  const WorldOptions& options() const { return options_; }
  Workers& workers() const { return *workers_; }

  const EntityTable& entities() const { return entities_; }
  const Entity& entity(Slot slot) const { return entities_[slot]; }
  const Transform& transform(Slot slot) const { return transforms_[slot]; }
  const Stamps& stamps(Slot slot) const { return stamps_[slot]; }
  // Around all that the model may do, carried by the world transform: what the octree holds.
  const Sphere& bounds(Slot slot) const { return octree_.SphereOf(slot); }
  // How many ancestors it has.
  uint32_t depth(Slot slot) const { return slot < depths_.size() ? depths_[slot] : 0; }

  const Octree& octree() const { return octree_; }
  const absl::flat_hash_set<Slot>& always_visible() const { return always_visible_; }
  const absl::flat_hash_set<Slot>& colliders() const { return colliders_; }
  const EventLog& events() const { return events_; }
  const Lighting& lighting() const { return lighting_; }
  // The colliders that commands have changed or displaced since the last call, in no order. Some
  // may have gone since.
  void TakeDisturbedColliders(std::vector<Slot>& out);
  bool IsMoving(Slot slot) const { return movers_.Contains(slot); }
  // How many entities a tick has to move.
  size_t moving_count() const { return movers_.size(); }

  // Checks all that is derived against the entities, slowly, and names the first difference.
  absl::Status Validate() const;

 private:
  double TimeOf(uint64_t tick) const { return static_cast<double>(tick) / options_.tick_hz; }

  void GrowArrays();
  // Returns the entities touched.
  std::vector<EntityId> Settle(const Transaction& transaction);
  // Returns the living entities that the transaction changed.
  std::vector<Slot> Stamp(const Transaction& transaction);
  bool IsJustChanged(Slot slot) const;
  void PlaceAll(std::span<const Slot> changed);
  void Forget(Slot slot);
  void Refresh(Slot slot);
  void RefreshModelBounds(Slot slot);
  void Place(Slot slot);
  // Lists it among the movers, or takes it off. Returns its world transform.
  Transform SetInMotion(Slot slot);

  void MoveAll();
  // Those from the index `first` on, whose `bounds` it fills in.
  void MoveWalkers(size_t first, std::span<Sphere> bounds);
  void MoveLevel(uint32_t depth);
  void MoveOne(Slot slot, double now);
  void DropStopped();
  void RaiseDueEvents(uint64_t from);
  void CollectAnimationEvents(double from, double to);
  void CollectArrivals(double from, double to);

  // In the world. The parent's is up to date.
  Transform TransformFromParent(const Entity& entity, double now) const;
  void Retransform(Slot slot, const Transform& transform);
  Sphere BoundsNow(Slot slot) const { return transforms_[slot] * *model_bounds_[slot]; }
  bool KeepsMoving(const Entity& entity, double now) const;
  double NextAnimationEventOf(const Entity& entity) const;

  WorldOptions options_;
  Workers* workers_;
  uint64_t tick_ = 0;
  uint64_t revision_ = 1;
  uint64_t last_despawn_ = 0;
  EntityId last_id_ = 0;
  EntityId id_limit_ = UINT64_MAX;
  EntityTable entities_;
  Lighting lighting_;
  EventLog events_;

  // Derived from the entities. The arrays are by slot.
  std::vector<Transform> transforms_;
  std::vector<const Sphere*> model_bounds_;  // Usually the rig's own.
  absl::node_hash_map<Slot, Sphere> enlarged_bounds_;
  std::vector<Stamps> stamps_;
  std::vector<uint32_t> depths_;  // Empty until an entity has a parent.
  Octree octree_;
  Movers movers_;
  TimerTable animation_timers_;
  TimerTable arrival_timers_;
  absl::flat_hash_set<Slot> always_visible_;
  absl::flat_hash_set<Slot> colliders_;
  absl::flat_hash_set<Slot> disturbed_colliders_;

  // Kept between ticks for their memory.
  Transaction::Memory transaction_memory_;
  std::mutex stopped_mutex_;
  std::vector<Slot> stopped_;
  std::vector<Slot> due_;
  std::vector<Slot> displaced_;  // By commands, and not yet in the octree.
};

}  // namespace orrery
