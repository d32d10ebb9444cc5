#include "sim/interest/private_animations.h"

#include <algorithm>

#include "sim/anim/gait.h"
#include "sim/base/error.h"

namespace orrery {
namespace {

constexpr size_t kMaxWaitingEvents = 256;

}  // namespace

void PrivateAnimations::CatchUp(const World& world) {
  const uint64_t last_revision = std::exchange(revision_, world.revision());
  if (last_revision == revision_) return;
  const double since = std::exchange(time_, world.time());
  for (auto next = controllers_.begin(); next != controllers_.end();) {
    auto& [id, own] = *next++;
    const Slot slot = world.entities().SlotOf(id);
    if (slot == kNoSlot || !world.entity(slot).model) {
      Release(id);
      continue;
    }
    const Entity& entity = world.entity(slot);
    CollectEvents(own.model->rig(), own.controller, {since, time_},
                  [&](const AnimationEvent& event) { Raise(world, entity, event); });
    if (own.model != entity.model) {
      own = {entity.model, Rebound(own.controller, own.model->rig(), entity.model->rig())};
    }
    FollowEntity(world, entity, world.stamps(slot)[EntityPart::kPlacement] > last_revision,
                 own.controller);
  }
  std::ranges::stable_sort(raised_.events, {}, &KeptEvent::time);
}

absl::Status PrivateAnimations::Animate(const World& world, Slot slot,
                                        std::span<const ControllerEdit> edits,
                                        size_t max_controllers) {
  const Entity& entity = world.entity(slot);
  if (!entity.model) {
    return FailedPrecondition("NO_MODEL", "entity %s has no model to animate", Quoted(entity.name));
  }
  if (!controllers_.contains(entity.id) && controllers_.size() >= max_controllers) {
    return ResourceExhausted("TOO_MANY_PRIVATE_CONTROLLERS",
                             "the session has %d private controllers; release one, or raise "
                             "--max-private-controllers",
                             controllers_.size());
  }
  Controller controller = Observer(world, &controllers_).ControllerOf(slot);
  for (const ControllerEdit& edit : edits) {
    ORRERY_RETURN_IF_ERROR(Edit(controller, entity.model->rig(), edit, world.time()));
  }
  FollowEntity(world, entity, /*moved=*/false, controller);
  controllers_[entity.id] = {entity.model, std::move(controller)};
  RaiseVersion(entity.id);
  return absl::OkStatus();
}

void PrivateAnimations::Release(EntityId id) {
  controllers_.erase(id);
  versions_.erase(id);
  speedometers_.erase(id);
}

void PrivateAnimations::FollowEntity(const World& world, const Entity& entity, bool moved,
                                     Controller& controller) {
  const Blend* const locomotion = FindLocomotion(controller);
  if (locomotion == nullptr) {
    speedometers_.erase(entity.id);
    return;
  }
  const auto [entry, is_new] = speedometers_.try_emplace(entity.id, world.options().tick_hz);
  Speedometer& speedometer = entry->second;
  speedometer.Calibrate(*locomotion, entity.model->rig());
  if (moved || is_new) speedometer.NoteChange(entity.placement, world.time());
  // The world has seen every sample of a fed entity, and a session that falls behind has not.
  const Blend* const shared = FindLocomotion(entity.controller);
  const double speed = shared != nullptr ? shared->gait->speed
                                         : speedometer.Read(entity.placement, world.time()).speed;
  if (!NeedsNewSpeed(controller, speed)) return;
  FollowSpeed(controller, entity.model->rig(), speed, world.time());
  RaiseVersion(entity.id);
}

void PrivateAnimations::RaiseVersion(EntityId id) {
  last_version_ = last_version_ % UINT32_MAX + 1;
  versions_[id] = last_version_;
}

void PrivateAnimations::Raise(const World& world, const Entity& entity,
                              const AnimationEvent& event) {
  if (raised_.events.size() == kMaxWaitingEvents) {
    ++raised_.missed;
    return;
  }
  raised_.events.emplace_back().Assign(Event::Of(entity, event), world.tick());
}

}  // namespace orrery
