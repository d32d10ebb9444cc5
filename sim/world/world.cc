// How commands change a world. Ticks are in world_tick.cc.

#include "sim/world/world.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/prefetch.h"
#include "sim/world/commands/interpreter.h"
#include "sim/world/entities/hierarchy.h"

namespace orrery {
namespace {

constexpr Sphere kPointBounds;
constexpr size_t kChangesAhead = 8;

void SetMember(absl::flat_hash_set<Slot>& set, Slot slot, bool member) {
  if (member) {
    set.insert(slot);
  } else {
    set.erase(slot);
  }
}

absl::Status Reinstate(Transaction& transaction, std::span<WorldState::Member> members) {
  const EntityTable& entities = transaction.entities();
  for (auto& [entity, parent_id] : members) {
    if (entity.id == 0 || entities.SlotOf(entity.id) != kNoSlot ||
        entities.SlotOf(entity.name) != kNoSlot) {
      return DataLoss("BAD_STATE", "entity %s has no id and name of its own", Quoted(entity.name));
    }
    transaction.Adopt(std::move(entity));
  }
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i].parent_id == 0) continue;
    ORRERY_RETURN_IF_ERROR(Reattach(transaction, transaction.created()[i], members[i].parent_id));
  }
  return absl::OkStatus();
}

}  // namespace

World::World(const WorldOptions& options, Workers& workers)
    : options_(options),
      workers_(&workers),
      events_(options.limits.max_events),
      octree_(options.octree) {}

absl::StatusOr<Applied> World::Apply(std::span<const Command> commands, ModelLookup find_model) {
  Transaction transaction(entities_, lighting_, last_id_, transaction_memory_);
  absl::StatusOr<Applied> applied =
      Interpreter(transaction, find_model, options_.limits, time()).RunAll(commands);
  if (applied.ok() && last_id_ > id_limit_) {
    applied = Unavailable("IDS_NOT_RESERVED",
                          "the store has not yet reserved ids for this many new entities; retry, "
                          "or spawn fewer in one batch");
  }
  if (applied.ok()) {
    applied->touched = Settle(transaction);
  } else {
    transaction.RollBack();
    GrowArrays();
  }
  return applied;
}

std::vector<EntityId> World::Rebind(const ModelRef& model) {
  std::vector<EntityId> all;
  all.reserve(entities_.size());
  for (const auto& [id, slot] : entities_.by_id()) all.push_back(id);
  return Rebind(model, all);
}

std::vector<EntityId> World::Rebind(const ModelRef& model, std::span<const EntityId> candidates) {
  Transaction transaction(entities_, lighting_, last_id_, transaction_memory_);
  for (const EntityId id : candidates) {
    const Slot slot = entities_.SlotOf(id);
    if (slot == kNoSlot) continue;
    const ModelRef& held = entities_[slot].model;
    if (held && held->name == model->name && held->revision < model->revision) {
      ChangeModel(transaction, slot, model);
    }
  }
  if (transaction.edited<EntityPart::kIdentity>().empty()) return {};
  return Settle(transaction);
}

absl::Status World::Restore(WorldState state) {
  Transaction transaction(entities_, lighting_, last_id_, transaction_memory_);
  if (absl::Status status = Reinstate(transaction, state.members); !status.ok()) {
    transaction.RollBack();
    GrowArrays();
    return status;
  }
  tick_ = state.tick;
  revision_ = std::max<uint64_t>(state.revision, 1) - 1;
  last_id_ = std::max(last_id_, state.last_id);
  lighting_ = state.lighting;
  Settle(transaction);
  return absl::OkStatus();
}

void World::TakeDisturbedColliders(std::vector<Slot>& out) {
  out.insert(out.end(), disturbed_colliders_.begin(), disturbed_colliders_.end());
  disturbed_colliders_.clear();
}

void World::GrowArrays() {
  transforms_.resize(entities_.slot_count());
  model_bounds_.resize(entities_.slot_count());
  stamps_.resize(entities_.slot_count());
  if (entities_.has_trees()) depths_.resize(entities_.slot_count());
}

std::vector<EntityId> World::Settle(const Transaction& transaction) {
  ++revision_;
  GrowArrays();
  for (const auto& [slot, entity] : transaction.destroyed()) Forget(slot);

  const std::vector<Slot> changed = Stamp(transaction);
  std::vector<EntityId> touched;
  touched.reserve(changed.size() + transaction.destroyed().size());
  for (const Slot slot : changed) {
    Refresh(slot);
    touched.push_back(stamps_[slot].id);
  }
  for (const auto& [slot, entity] : transaction.destroyed()) touched.push_back(entity.id);
  PlaceAll(changed);
  return touched;
}

std::vector<Slot> World::Stamp(const Transaction& transaction) {
  std::vector<Slot> changed;
  changed.reserve(transaction.edited<EntityPart::kPlacement>().size() +
                  transaction.created().size());
  ForEachEntityPart([&]<EntityPart part> {
    for (const auto& edit : transaction.edited<part>()) {
      Stamps& stamps = stamps_[edit.first];
      if (stamps.id == 0) continue;
      if (!IsJustChanged(edit.first)) changed.push_back(edit.first);
      stamps.parts[IndexOf(part)] = revision_;
    }
  });
  for (const Slot slot : transaction.created()) {
    if (entities_[slot].id == 0) continue;
    stamps_[slot] = {entities_[slot].id, revision_};
    stamps_[slot].parts.fill(revision_);
    changed.push_back(slot);
  }
  return changed;
}

bool World::IsJustChanged(Slot slot) const { return stamps_[slot].Latest() == revision_; }

// Placing an entity places its descendants, so only the topmost changed ones start it.
void World::PlaceAll(std::span<const Slot> changed) {
  displaced_.clear();
  for (size_t i = 0; i < changed.size(); ++i) {
    const Slot later = changed[std::min(i + kChangesAhead, changed.size() - 1)];
    entities_.PrefetchPlacement(later);
    Prefetch(transforms_[later]);
    Slot ancestor = entities_[changed[i]].parent;
    while (ancestor != kNoSlot && !IsJustChanged(ancestor)) ancestor = entities_[ancestor].parent;
    if (ancestor == kNoSlot) Place(changed[i]);
  }
  octree_.Move(displaced_, *workers_, [&](size_t first, std::span<Sphere> bounds) {
    for (size_t i = 0; i < bounds.size(); ++i) bounds[i] = BoundsNow(displaced_[first + i]);
  });
}

void World::Forget(Slot slot) {
  if (octree_.Contains(slot)) octree_.Remove(slot);
  movers_.Remove(slot);
  animation_timers_.Set(slot, kNever);
  arrival_timers_.Set(slot, kNever);
  enlarged_bounds_.erase(slot);
  always_visible_.erase(slot);
  if (colliders_.erase(slot) > 0) disturbed_colliders_.insert(slot);
  stamps_[slot] = {};
  entities_.Release(slot);
  last_despawn_ = revision_;
}

void World::Refresh(Slot slot) {
  const Entity& entity = entities_[slot];
  const Stamps& stamps = stamps_[slot];
  if (stamps[EntityPart::kController] == revision_) {
    RefreshModelBounds(slot);
    animation_timers_.Set(slot, NextAnimationEventOf(entity));
  }
  if (stamps[EntityPart::kIdentity] == revision_) {
    if (colliders_.contains(slot)) disturbed_colliders_.insert(slot);
    SetMember(always_visible_, slot, entity.traits->always_visible);
    SetMember(colliders_, slot, entity.traits->collider);
  }
}

void World::RefreshModelBounds(Slot slot) {
  const Entity& entity = entities_[slot];
  const Sphere& usual = entity.model ? entity.model->rig().sphere : kPointBounds;
  const Sphere own = entity.model ? BoundsOf(entity.model->rig(), entity.controller) : usual;
  if (own == usual) enlarged_bounds_.erase(slot);
  model_bounds_[slot] = own == usual ? &usual : &(enlarged_bounds_[slot] = own);
}

void World::Place(Slot slot) {
  const Entity& entity = entities_[slot];
  if (slot < depths_.size())
    depths_[slot] = entity.parent == kNoSlot ? 0 : depth(entity.parent) + 1;
  const Placement& placement = entity.placement;
  if (entity.parent == kNoSlot && placement.motions.empty() && !placement.glide) {
    // An outside simulator's entities, thousands in every tick, have nothing to evaluate.
    movers_.Remove(slot);
    arrival_timers_.Set(slot, kNever);
    Retransform(slot, placement.transform);
  } else {
    arrival_timers_.Set(slot, placement.NextArrival(time()));
    Retransform(slot, SetInMotion(slot));
  }

  if (octree_.Contains(slot)) {
    displaced_.push_back(slot);
  } else {
    octree_.Insert(slot, BoundsNow(slot));
  }
  if (!colliders_.empty() && colliders_.contains(slot)) disturbed_colliders_.insert(slot);
  entities_.ForEachChild(slot, [&](Slot child) { Place(child); });
}

Transform World::SetInMotion(Slot slot) {
  const Entity& entity = entities_[slot];
  const double now = time();
  Transform transform = TransformFromParent(entity, now);
  if (!KeepsMoving(entity, now)) {
    movers_.Remove(slot);
  } else if (entity.parent == kNoSlot && PathSegment::Suits(entity.placement)) {
    // To the last bit, it stands where a tick would have put it.
    const PathSegment leg = PathSegment::Of(entity.placement, now);
    if (!leg.empty()) leg.Move(now, transform);
    movers_.AddWalker(slot, leg);
  } else {
    movers_.Add(slot, depth(slot));
  }
  return transform;
}

Transform World::TransformFromParent(const Entity& entity, double now) const {
  if (entity.parent == kNoSlot) return entity.placement.At(now);
  const Entity& parent = entities_[entity.parent];
  return CarriedBy(parent, transforms_[entity.parent], parent.controller, entity, now);
}

void World::Retransform(Slot slot, const Transform& transform) {
  if (transform != transforms_[slot]) {
    transforms_[slot] = transform;
    stamps_[slot].moved = revision_;
  }
}

bool World::KeepsMoving(const Entity& entity, double now) const {
  if (entity.placement.RestTime() > now) return true;
  if (entity.parent == kNoSlot) return false;
  const Entity& parent = entities_[entity.parent];
  return movers_.Contains(entity.parent) ||
         (entity.socket_node != kNone && !IsStill(parent.controller, parent.model->rig(), now));
}

double World::NextAnimationEventOf(const Entity& entity) const {
  return entity.model ? NextEventTime(entity.model->rig(), entity.controller, time()) : kNever;
}

}  // namespace orrery
