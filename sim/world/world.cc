#include "sim/world/world.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/world/hierarchy.h"
#include "sim/world/interpreter.h"
#include "sim/world/transaction.h"

namespace orrery {
namespace {

// Entities that one thread moves at a time: enough to outweigh handing them out.
constexpr size_t kMoveGrain = 1024;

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
  Transaction transaction(entities_, lighting_, last_id_);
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
  Transaction transaction(entities_, lighting_, last_id_);
  for (Slot slot = 0; slot < entities_.slot_count(); ++slot) {
    const ModelRef& held = entities_[slot].model;
    if (held && held->name == model->name && held->revision < model->revision) {
      ChangeModel(transaction, slot, model);
    }
  }
  if (transaction.descriptions().values.empty()) return {};
  return Settle(transaction);
}

absl::Status World::Restore(WorldState state) {
  Transaction transaction(entities_, lighting_, last_id_);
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

void World::Advance(uint64_t ticks) {
  const double from = time();
  tick_ += ticks;
  ++revision_;
  for (uint32_t depth = 0; depth < movers_.depth_count(); ++depth) MoveLevel(depth);
  RaiseDueEvents(from);
}

void World::GrowArrays() {
  transforms_.resize(entities_.slot_count());
  model_bounds_.resize(entities_.slot_count());
  stamps_.resize(entities_.slot_count());
  depths_.resize(entities_.slot_count());
}

std::vector<EntityId> World::Settle(const Transaction& transaction) {
  ++revision_;
  GrowArrays();
  for (const auto& [slot, entity] : transaction.destroyed()) Forget(slot);

  const auto is_changed = [&](Slot slot) {
    const Stamps& stamps = stamps_[slot];
    return std::max({stamps.placed, stamps.animated, stamps.described}) == revision_;
  };
  std::vector<Slot> changed;
  const auto stamp = [&](const auto& saved, uint64_t Stamps::* side) {
    for (const auto& [slot, old] : saved.values) {
      if (entities_[slot].id == 0) continue;
      if (!is_changed(slot)) changed.push_back(slot);
      stamps_[slot].*side = revision_;
    }
  };
  stamp(transaction.placements(), &Stamps::placed);
  stamp(transaction.controllers(), &Stamps::animated);
  stamp(transaction.descriptions(), &Stamps::described);
  for (const Slot slot : transaction.created()) {
    if (entities_[slot].id == 0) continue;
    stamps_[slot] = {entities_[slot].id, revision_, revision_, revision_, revision_};
    changed.push_back(slot);
  }

  for (const Slot slot : changed) Refresh(slot);
  // Placing an entity places its descendants, so only the topmost changed ones start it.
  for (const Slot slot : changed) {
    Slot ancestor = entities_[slot].parent;
    while (ancestor != kNoSlot && !is_changed(ancestor)) ancestor = entities_[ancestor].parent;
    if (ancestor == kNoSlot) Place(slot);
  }

  std::vector<EntityId> touched;
  touched.reserve(changed.size() + transaction.destroyed().size());
  for (const Slot slot : changed) touched.push_back(stamps_[slot].id);
  for (const auto& [slot, entity] : transaction.destroyed()) touched.push_back(entity.id);
  return touched;
}

void World::Forget(Slot slot) {
  if (octree_.Contains(slot)) octree_.Remove(slot);
  movers_.Remove(slot);
  agenda_.Set(slot, kNever);
  always_visible_.erase(slot);
  colliders_.erase(slot);
  stamps_[slot] = {};
  entities_.Release(slot);
}

void World::Refresh(Slot slot) {
  const Entity& entity = entities_[slot];
  if (stamps_[slot].animated == revision_) {
    model_bounds_[slot] =
        entity.model ? BoundsOf(entity.model->rig(), entity.controller) : Sphere();
  }
  if (stamps_[slot].described == revision_) {
    SetMember(always_visible_, slot, entity.traits.always_visible);
    SetMember(colliders_, slot, entity.traits.collider);
  }
  agenda_.Set(slot, NextEventOf(entity, time()));
}

void World::Place(Slot slot) {
  const Entity& entity = entities_[slot];
  depths_[slot] = entity.parent == kNoSlot ? 0 : depths_[entity.parent] + 1;
  const Sphere bounds = Retransform(slot, time());
  if (octree_.Contains(slot)) {
    octree_.Move(slot, bounds);
  } else {
    octree_.Insert(slot, bounds);
  }
  if (KeepsMoving(entity, time())) {
    movers_.Add(slot, depths_[slot]);
  } else {
    movers_.Remove(slot);
  }
  entities_.ForEachChild(slot, [&](Slot child) { Place(child); });
}

void World::MoveLevel(uint32_t depth) {
  const std::span<const Slot> slots = movers_.AtDepth(depth);
  const double now = time();
  moved_bounds_.resize(std::max(moved_bounds_.size(), slots.size()));
  stopped_.resize(moved_bounds_.size());
  workers_->ForEachRange(slots.size(), kMoveGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      moved_bounds_[i] = Retransform(slots[i], now);
      stopped_[i] = !KeepsMoving(entities_[slots[i]], now);
    }
  });
  octree_.Move(slots, std::span(moved_bounds_).first(slots.size()), *workers_);
  // From the back, because the last takes the place of one that is removed.
  for (size_t i = slots.size(); i-- > 0;) {
    if (stopped_[i]) movers_.Remove(slots[i]);
  }
}

void World::RaiseDueEvents(double from) {
  const double now = time();
  due_events_.clear();
  const auto add = [&](Slot slot, bool arrival, const AnimationEvent& event) {
    due_events_.push_back({slot, static_cast<uint32_t>(due_events_.size()), arrival, event});
  };
  while (const std::optional<Slot> slot = agenda_.TakeDue(now)) {
    const Entity& entity = entities_[*slot];
    if (entity.model) {
      CollectEvents(entity.model->rig(), entity.controller, from, now,
                    [&](const AnimationEvent& event) { add(*slot, false, event); });
    }
    double arrival = from;
    while ((arrival = entity.placement.NextArrival(arrival)) <= now) {
      add(*slot, true, {.time = arrival});
    }
    agenda_.Set(*slot, NextEventOf(entity, now));
  }

  std::ranges::sort(due_events_, {},
                    [](const DueEvent& due) { return std::pair(due.animation.time, due.order); });
  for (const auto& [slot, order, arrival, animation] : due_events_) {
    const bool marker = animation.kind == AnimationEvent::Kind::kMarker;
    raised_.kind = arrival  ? Event::Kind::kArrival
                   : marker ? Event::Kind::kMarker
                            : Event::Kind::kClipEnd;
    raised_.time = animation.time;
    raised_.entity_id = entities_[slot].id;
    raised_.entity = entities_[slot].name;
    raised_.layer = animation.layer;
    raised_.clip = animation.clip;
    raised_.marker = animation.marker;
    Raise(raised_);
  }
}

Sphere World::Retransform(Slot slot, double now) {
  const Entity& entity = entities_[slot];
  const Slot parent = entity.parent;
  const Transform transform = parent == kNoSlot
                                  ? entity.placement.At(now)
                                  : CarriedBy(entities_[parent], transforms_[parent],
                                              entities_[parent].controller, entity, now);
  if (transform != transforms_[slot]) {
    transforms_[slot] = transform;
    stamps_[slot].moved = revision_;
  }
  return transform * model_bounds_[slot];
}

bool World::KeepsMoving(const Entity& entity, double now) const {
  if (entity.placement.RestTime() > now) return true;
  if (entity.parent == kNoSlot) return false;
  const Entity& parent = entities_[entity.parent];
  return movers_.Contains(entity.parent) ||
         (entity.socket_node != kNone && !IsStill(parent.controller, parent.model->rig(), now));
}

double World::NextEventOf(const Entity& entity, double after) {
  const double arrival = entity.placement.NextArrival(after);
  if (!entity.model) return arrival;
  return std::min(arrival, NextEventTime(entity.model->rig(), entity.controller, after));
}

}  // namespace orrery
