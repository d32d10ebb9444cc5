#include "sim/world/gait_system.h"

#include "sim/anim/gait.h"

namespace orrery {

void GaitSystem::Follow(Transaction& transaction, double now) {
  const EntityTable& entities = transaction.entities();
  pending_.clear();
  for (const Slot slot : transaction.created()) {
    if (Track(entities[slot], slot, now)) pending_.push_back(slot);
  }
  for (const auto& [slot, before] : transaction.edited<EntityPart::kController>()) {
    if (Track(entities[slot], slot, now)) pending_.push_back(slot);
  }
  if (walkers_.empty()) return;
  for (const auto& [slot, before] : transaction.edited<EntityPart::kPlacement>()) {
    const auto found = walkers_.find(slot);
    if (found == walkers_.end() || entities[slot].id == 0) continue;
    found->second.speedometer.NoteChange(entities[slot].placement, now);
    pending_.push_back(slot);
  }
  for (const Slot slot : pending_) Update(transaction, slot, now);
}

// A change takes effect from when it was due, so it does not depend on the rate of ticks. After
// skipped ticks only the first change and the present speed are written.
void GaitSystem::FollowDue(Transaction& transaction, double now) {
  pending_.clear();
  timers_.TakeDue(now, pending_);
  for (const Slot slot : pending_) {
    const Walker& walker = walkers_.at(slot);
    Update(transaction, slot, walker.due);
    if (walker.due <= now) Update(transaction, slot, now);
  }
}

void GaitSystem::Adopt(const Transaction& transaction, double now) {
  for (const Slot slot : transaction.created()) {
    if (!Track(transaction.entities()[slot], slot, now)) continue;
    timers_.Set(slot, walkers_.at(slot).due = now);
  }
}

void GaitSystem::Forget(Slot slot) {
  if (!walkers_.empty() && walkers_.erase(slot) > 0) timers_.Set(slot, kNever);
}

bool GaitSystem::Track(const Entity& entity, Slot slot, double now) {
  const Blend* const locomotion = entity.id == 0 ? nullptr : FindLocomotion(entity.controller);
  if (locomotion == nullptr) {
    Forget(slot);
    return false;
  }
  const auto [entry, is_new] = walkers_.try_emplace(slot, Walker{Speedometer(tick_hz_)});
  Speedometer& speedometer = entry->second.speedometer;
  speedometer.Calibrate(*locomotion, entity.model->rig());
  if (is_new) speedometer.NoteChange(entity.placement, now);
  return true;
}

void GaitSystem::Update(Transaction& transaction, Slot slot, double time) {
  const Entity& entity = transaction.entities()[slot];
  Walker& walker = walkers_.at(slot);
  const auto [speed, until] = walker.speedometer.Read(entity.placement, time);
  if (NeedsNewSpeed(entity.controller, speed)) {
    FollowSpeed(transaction.EditController(slot), entity.model->rig(), speed, time);
  }
  timers_.Set(slot, walker.due = until);
}

}  // namespace orrery
