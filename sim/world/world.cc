#include "sim/world/world.h"

#include <algorithm>

#include "sim/base/check.h"
#include "sim/base/error.h"
#include "sim/base/prefetch.h"
#include "sim/world/commands/interpreter.h"
#include "sim/world/commands/root_motion.h"
#include "sim/world/entities/hierarchy.h"

namespace orrery {
namespace {

constexpr size_t kChangesAhead = 8;

// For a loop that is placing `slots[i]`.
void PrefetchAhead(const EntityTable& entities, const MotionIndex& motion,
                   std::span<const Slot> slots, size_t i) {
  const Slot later = slots[std::min(i + kChangesAhead, slots.size() - 1)];
  entities.PrefetchPlacement(later);
  Prefetch(motion.rest_transform(later));
}

void SetMember(absl::flat_hash_set<Slot>& set, Slot slot, bool member) {
  if (member) {
    set.insert(slot);
  } else {
    set.erase(slot);
  }
}

absl::Status Reinstate(Transaction& transaction, WorldState& state) {
  ORRERY_CHECK(state.parent_ids.size() == state.entities.size());
  ORRERY_RETURN_IF_ERROR(transaction.AdoptAll(std::move(state.entities)));
  for (Slot slot = 0; slot < state.parent_ids.size(); ++slot) {
    if (state.parent_ids[slot] == 0) continue;
    ORRERY_RETURN_IF_ERROR(Reattach(transaction, slot, state.parent_ids[slot]));
  }
  return absl::OkStatus();
}

// Entities leave their old parents first and join their new ones last, so the order of the edits
// does not matter.
void OverwriteEntities(Transaction& transaction, WorldPatch& patch) {
  const EntityTable& entities = transaction.entities();
  for (const auto& [parts, member] : patch.edits) {
    if (!parts.Has(EntityPart::kIdentity)) continue;
    const Slot slot = entities.SlotOf(member.entity.id);
    if (slot != kNoSlot) transaction.SetParent(slot, kNoSlot);
  }
  for (const EntityId id : patch.removed) {
    if (const Slot slot = entities.SlotOf(id); slot != kNoSlot) transaction.Destroy(slot);
  }

  std::vector<std::pair<Slot, EntityId>> parents;
  for (WorldPatch::Edit& edit : patch.edits) {
    Entity& entity = edit.member.entity;
    Slot slot = entities.SlotOf(entity.id);
    if (slot == kNoSlot) {
      slot = transaction.Adopt(std::move(entity));
    } else {
      entity.socket_node = kNone;
      if (edit.parts.Has(EntityPart::kIdentity)) transaction.SetTraits(slot, *entity.traits);
      ForEachEntityPart([&]<EntityPart part> {
        if (edit.parts.Has(part)) {
          MembersOf<part>(transaction.Edit<part>(slot)) = MembersOf<part>(entity);
        }
      });
    }
    if (edit.parts.Has(EntityPart::kIdentity) && edit.member.parent_id != 0) {
      parents.emplace_back(slot, edit.member.parent_id);
    }
  }
  for (const auto& [slot, parent] : parents) ORRERY_CHECK(Reattach(transaction, slot, parent).ok());
}

}  // namespace

World::World(const WorldOptions& options, Workers& workers)
    : options_(options),
      workers_(&workers),
      events_(options.limits.max_events),
      motion_(entities_, options.octree),
      scheduler_(entities_, options.tick_hz, options.markers),
      gaits_(options.tick_hz) {}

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
    gaits_.Follow(transaction, time());
    applied->touched = Settle(transaction);
    for (const auto& [command, entity_id] : applied->messages) {
      Raise({.kind = Event::Kind::kMessage,
             .time = time(),
             .entity_id = entity_id,
             .entity = command->entity,
             .message = &command->message});
    }
  } else {
    transaction.RollBack();
    GrowArrays();
  }
  return applied;
}

std::vector<EntityId> World::Commit(absl::FunctionRef<void(Transaction&)> edit) {
  Transaction transaction(entities_, lighting_, last_id_, transaction_memory_);
  edit(transaction);
  gaits_.Follow(transaction, time());
  return transaction.empty() ? std::vector<EntityId>() : Settle(transaction);
}

std::vector<EntityId> World::UpdateGaits() {
  Transaction transaction(entities_, lighting_, last_id_, transaction_memory_);
  gaits_.FollowDue(transaction, time());
  return transaction.empty() ? std::vector<EntityId>() : Settle(transaction);
}

void World::Advance(uint64_t ticks) {
  const uint64_t from = std::exchange(tick_, tick_ + ticks);
  time_ = TimeOf(tick_);
  ++revision_;
  if (ticks > 0) last_tick_ = revision_;
  // First, because placing an entity drops the glide whose arrival is due.
  scheduler_.Raise(from, tick_, events_);
  if (recorder_ != nullptr) recorder_->OnAdvance(scheduler_.arrivals());
  PlaceAllDue();
}

std::vector<EntityId> World::Rebind(const ModelRef& model, std::span<const EntityId> candidates) {
  Transaction transaction(entities_, lighting_, last_id_, transaction_memory_);
  for (const EntityId id : candidates) {
    const Slot slot = entities_.SlotOf(id);
    if (slot == kNoSlot) continue;
    const ModelRef& held = entities_[slot].model;
    if (!held || held->name != model->name || held->revision >= model->revision) continue;
    const bool travelled = IsMovedByClips(entities_[slot], time());
    ChangeModel(transaction, slot, model);
    if (!travelled) continue;
    // Nobody could be told that the new travel is out of range. The entity then keeps the old.
    const std::vector<NewMotion> motions = MotionsWithRootMotion(entities_[slot], time());
    SetMotionsOf(transaction.EditPlacement(slot), motions, time()).IgnoreError();
  }
  if (transaction.edited<EntityPart::kIdentity>().empty()) return {};
  gaits_.Follow(transaction, time());
  return Settle(transaction);
}

absl::Status World::Restore(WorldState state) {
  Transaction transaction(entities_, lighting_, last_id_, transaction_memory_);
  if (absl::Status status = Reinstate(transaction, state); !status.ok()) {
    transaction.RollBack();
    GrowArrays();
    return status;
  }
  tick_ = state.tick;
  time_ = TimeOf(tick_);
  revision_ = std::max<uint64_t>(state.revision, 1) - 1;
  last_id_ = std::max(last_id_, state.last_id);
  lighting_ = state.lighting;
  gaits_.Adopt(transaction, time());
  Settle(transaction);
  return absl::OkStatus();
}

void World::Overwrite(WorldPatch patch) {
  tick_ = patch.tick;
  lighting_ = patch.lighting;
  if (std::exchange(time_, patch.time) != patch.time) {
    last_tick_ = ++revision_;
    PlaceAllDue();
  }
  if (patch.removed.empty() && patch.edits.empty()) return;
  Transaction transaction(entities_, lighting_, last_id_, transaction_memory_);
  OverwriteEntities(transaction, patch);
  Settle(transaction);
}

void World::Raise(const Event& event) {
  events_.Append(event, event.tick != 0 ? event.tick : tick_);
  if (recorder_ != nullptr) recorder_->OnEvent(event);
}

void World::TakeDisturbedColliders(std::vector<Slot>& out) {
  out.insert(out.end(), disturbed_colliders_.begin(), disturbed_colliders_.end());
  disturbed_colliders_.clear();
}

void World::GrowArrays() {
  stamps_.resize(entities_.slot_count());
  motion_.Grow();
}

std::vector<EntityId> World::Settle(const Transaction& transaction) {
  last_edit_ = ++revision_;
  if (recorder_ != nullptr) recorder_->OnTransaction(transaction);
  edited_.clear();
  GrowArrays();
  for (const auto& [slot, entity] : transaction.destroyed()) Forget(slot);

  const std::vector<Slot> changed = Stamp(transaction);
  std::vector<EntityId> touched;
  touched.reserve(changed.size() + transaction.destroyed().size());
  // An entity by itself is placed at once, while it is in the processor's cache.
  std::vector<Slot> in_trees;
  for (size_t i = 0; i < changed.size(); ++i) {
    const Slot slot = changed[i];
    PrefetchAhead(entities_, motion_, changed, i);
    Refresh(slot);
    touched.push_back(stamps_[slot].id);
    if (entities_[slot].parent == kNoSlot && !entities_.HasChildren(slot)) {
      PlaceSubtree(slot);
    } else {
      in_trees.push_back(slot);
    }
  }
  for (const auto& [slot, entity] : transaction.destroyed()) touched.push_back(entity.id);
  PlaceAll(in_trees);
  edits_.Append(revision_, edited_);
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
  for (size_t i = 0; i < changed.size(); ++i) {
    PrefetchAhead(entities_, motion_, changed, i);
    Slot ancestor = entities_[changed[i]].parent;
    while (ancestor != kNoSlot && !IsJustChanged(ancestor)) ancestor = entities_[ancestor].parent;
    if (ancestor == kNoSlot) PlaceSubtree(changed[i]);
  }
  motion_.Commit(time(), *workers_);
}

void World::Forget(Slot slot) {
  motion_.Remove(slot);
  scheduler_.Forget(slot);
  gaits_.Forget(slot);
  always_visible_.erase(slot);
  if (colliders_.erase(slot) > 0) disturbed_colliders_.insert(slot);
  solids_.Set(slot, false);
  agents_.Set(slot, false);
  stamps_[slot] = {};
  entities_.Release(slot);
  edited_.push_back(slot);
  last_despawn_ = last_identity_change_ = revision_;
}

void World::Refresh(Slot slot) {
  const Entity& entity = entities_[slot];
  const Stamps& stamps = stamps_[slot];
  if (stamps.Latest({EntityPart::kPlacement, EntityPart::kAgent}) == revision_) {
    scheduler_.ScheduleArrival(slot, time());
    agents_.NoteChange(slot);
  }
  if (stamps.Latest({EntityPart::kIdentity, EntityPart::kAgent}) == revision_) {
    agents_.Set(slot, static_cast<bool>(entity.agent));
    solids_.Set(slot, entity.traits->solid && !entity.agent);
  }
  if (stamps[EntityPart::kController] == revision_) {
    motion_.RefreshModelBounds(slot);
    scheduler_.ScheduleAnimation(slot, time());
  }
  if (stamps[EntityPart::kIdentity] == revision_) {
    if (colliders_.contains(slot)) disturbed_colliders_.insert(slot);
    SetMember(always_visible_, slot, entity.traits->always_visible);
    SetMember(colliders_, slot, entity.traits->collider);
    last_identity_change_ = revision_;
  }
}

void World::PlaceSubtree(Slot slot) {
  if (recorder_ != nullptr) RecordFinishedGlide(slot);
  if (motion_.Place(slot, time())) stamps_[slot].moved = revision_;
  edited_.push_back(slot);
  solids_.NoteChange(slot);
  if (!colliders_.empty() && colliders_.contains(slot)) disturbed_colliders_.insert(slot);
  entities_.ForEachChild(slot, [&](Slot child) { PlaceSubtree(child); });
}

void World::PlaceAllDue() {
  due_.clear();
  motion_.TakeDue(time(), due_);
  for (const Slot slot : due_) PlaceDue(slot);
}

// Descendants have timers and envelopes of their own, so they follow only a change of mobility.
void World::PlaceDue(Slot slot) {
  const Mobility before = motion_.mobility(slot);
  // It may have come to rest with an ancestor, earlier in this tick.
  if (before == Mobility::kFixed) return;
  if (recorder_ != nullptr) RecordFinishedGlide(slot);
  if (motion_.Place(slot, time())) stamps_[slot].moved = revision_;
  if (motion_.mobility(slot) == before) return;
  entities_.ForEachChild(slot, [&](Slot child) { PlaceDue(child); });
}

// Placing an entity drops what is over of its glide, which is a change that no transaction makes.
void World::RecordFinishedGlide(Slot slot) {
  const Placement& placement = entities_[slot].placement;
  if (!placement.glide || stamps_[slot][EntityPart::kPlacement] == revision_) return;
  Placement dropped = placement;
  DropFinishedGlide(dropped, time());
  if (dropped != placement) recorder_->OnGlideFinished(slot);
}

}  // namespace orrery
