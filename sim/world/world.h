#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sim/base/large_vector.h"
#include "sim/base/workers.h"
#include "sim/world/commands/command.h"
#include "sim/world/edit_log.h"
#include "sim/world/entities/entity_table.h"
#include "sim/world/entities/limits.h"
#include "sim/world/entities/transaction.h"
#include "sim/world/event.h"
#include "sim/world/event_scheduler.h"
#include "sim/world/gait_system.h"
#include "sim/world/motion_index.h"
#include "sim/world/stamps.h"
#include "sim/world/tracked_slots.h"
#include "sim/world/world_recorder.h"

namespace orrery {

struct WorldOptions {
  double tick_hz = 30;
  OctreeOptions octree;
  WorldLimits limits;
  MarkerScope markers = MarkerScope::kAll;
  NavigationSettings navigation;
};

// All that a world needs to go on from where another stood.
struct WorldState {
  uint64_t tick = 0;
  uint64_t revision = 1;
  EntityId last_id = 0;
  Lighting lighting;
  LargeVector<Entity> entities;      // By id. Their `parent` and `socket_node` are ignored.
  std::vector<EntityId> parent_ids;  // One for each entity, which is 0 for a root.
};

// What makes a world into another state of the same entities, such as a moment of its past.
struct WorldPatch {
  struct Member {
    Entity entity;  // Its `parent` and `socket_node` are ignored.
    EntityId parent_id = 0;
  };

  // Some parts of an entity; all of them, if the world lacks it. The parent is of the identity.
  struct Edit {
    EntityParts parts;
    Member member;
  };

  uint64_t tick = 0;
  double time = 0;  // It may fall between ticks.
  Lighting lighting;
  std::vector<EntityId> removed;
  std::vector<Edit> edits;  // If the time goes back, they hold every placement.
};

// Entities, a clock, and the events that time raises. An Observer tells where the entities are.
// One thread changes a world; between changes, any number may read it. The same commands at the
// same ticks give the same state at any number of threads, whoever watches.
class World {
 public:
  explicit World(const WorldOptions& options = {}, Workers& workers = Workers::Serial());

  // All or nothing. An error names the command, as in "commands[2].spawn: ...".
  absl::StatusOr<Applied> Apply(std::span<const Command> commands, ModelLookup find_model);

  // How a system, such as navigation, changes the world: `edit` makes changes that need no checks.
  // Returns the entities touched. If there are none, the revision stays.
  std::vector<EntityId> Commit(absl::FunctionRef<void(Transaction&)> edit);

  // Goes `ticks` ahead in one stride, raising every event on the way. It evaluates no motion but
  // those that end or outrun their envelopes, and once the arrays have grown it allocates nothing.
  void Advance(uint64_t ticks = 1);

  // Brings up to date the locomotions whose paths, glides or samples have run out. Call it after
  // Advance, and after the systems that may replace those. Returns the entities touched.
  std::vector<EntityId> UpdateGaits();

  // Gives `model` to those of `candidates` that have an earlier revision of it. Some of them may be
  // gone. Returns the entities touched.
  std::vector<EntityId> Rebind(const ModelRef& model, std::span<const EntityId> candidates);

  // Fills a new world, whatever its limits. After an error it is still empty.
  absl::Status Restore(WorldState state);

  // Sets the clock and the entities as `patch` says, whatever the limits, and raises no event.
  // Every parent must then exist. It is for a world that shows another's past, and is never
  // advanced.
  void Overwrite(WorldPatch patch);

  // `recorder` is told of every change from now on, until it is replaced. It may be null.
  void SetRecorder(WorldRecorder* recorder) { recorder_ = recorder; }

  // Makes Apply refuse a batch that would give out a higher id.
  void LimitIds(EntityId highest) { id_limit_ = highest; }

  // It gets the present tick, unless it has one from a history.
  void Raise(const Event& event);

  uint64_t tick() const { return tick_; }
  double time() const { return time_; }
  // Every Apply, Advance and Rebind raises it.
  uint64_t revision() const { return revision_; }
  // The revision at which an entity last despawned.
  uint64_t last_despawn() const { return last_despawn_; }
  // The last at which one spawned, despawned or had its identity changed.
  uint64_t last_identity_change() const { return last_identity_change_; }
  // That of the last command.
  uint64_t last_edit() const { return last_edit_; }
  // The slots that commands have changed, emptied or displaced after `revision`, perhaps with
  // repeats; or nothing, if they are too many to be remembered.
  std::optional<std::span<const Slot>> EditedSince(uint64_t revision) const {
    return edits_.Since(revision);
  }
  EntityId last_id() const { return last_id_; }
  const WorldOptions& options() const { return options_; }
  Workers& workers() const { return *workers_; }

  const EntityTable& entities() const { return entities_; }
  const Entity& entity(Slot slot) const { return entities_[slot]; }
  const Stamps& stamps(Slot slot) const { return stamps_[slot]; }
  // How many ancestors it has.
  uint32_t depth(Slot slot) const { return motion_.depth(slot); }

  const absl::flat_hash_set<Slot>& always_visible() const { return always_visible_; }
  const absl::flat_hash_set<Slot>& colliders() const { return colliders_; }
  const EventLog& events() const { return events_; }
  const Lighting& lighting() const { return lighting_; }
  // The colliders that commands have changed or displaced since the last call, in no order. Some
  // may have gone since.
  void TakeDisturbedColliders(std::vector<Slot>& out);
  // For the world's Navigator. An agent is never among the solids.
  TrackedSlots& solids() { return solids_; }
  TrackedSlots& agents() { return agents_; }
  // Whether its world transform will change with time.
  bool IsMoving(Slot slot) const { return motion_.mobility(slot) == Mobility::kMoving; }
  size_t moving_count() const { return motion_.moving_count(); }
  // Where sessions list what they see. Null unless only watched entities raise markers.
  const std::shared_ptr<WatchedSet>& watched() const { return scheduler_.watched(); }

  // Checks all that is derived against the entities, slowly, and names the first difference.
  absl::Status Validate() const;

 private:
  friend class Observer;
  friend class TransformCache;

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
  void PlaceSubtree(Slot slot);
  void PlaceAllDue();
  void PlaceDue(Slot slot);
  void RecordFinishedGlide(Slot slot);
  // The last revision at which its world transform may have changed.
  uint64_t MovedAt(Slot slot) const {
    return IsMoving(slot) ? std::max(last_tick_, last_edit_) : stamps_[slot].moved;
  }

  WorldOptions options_;
  Workers* workers_;
  WorldRecorder* recorder_ = nullptr;
  uint64_t tick_ = 0;
  double time_ = 0;
  uint64_t revision_ = 1;
  uint64_t last_tick_ = 0;  // These four are revisions too.
  uint64_t last_edit_ = 0;
  uint64_t last_identity_change_ = 0;
  uint64_t last_despawn_ = 0;
  EntityId last_id_ = 0;
  EntityId id_limit_ = UINT64_MAX;
  EntityTable entities_;
  Lighting lighting_;
  EventLog events_;

  // Derived from the entities.
  LargeVector<Stamps> stamps_;  // By slot.
  EditLog edits_;
  MotionIndex motion_;
  EventScheduler scheduler_;
  GaitSystem gaits_;
  absl::flat_hash_set<Slot> always_visible_;
  absl::flat_hash_set<Slot> colliders_;
  absl::flat_hash_set<Slot> disturbed_colliders_;
  TrackedSlots solids_;
  TrackedSlots agents_;

  // Kept between ticks for their memory.
  Transaction::Memory transaction_memory_;
  std::vector<Slot> due_;
  std::vector<Slot> edited_;
};

}  // namespace orrery
