#include "sim/interest/private_animations.h"

#include <algorithm>

#include "sim/base/error.h"

namespace orrery {
namespace {

constexpr size_t kMaxWaitingEvents = 256;

}  // namespace

void PrivateAnimations::CatchUp(const World& world) {
  if (std::exchange(revision_, world.revision()) == world.revision()) return;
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
  controllers_[entity.id] = {entity.model, std::move(controller)};
  last_version_ = last_version_ % UINT32_MAX + 1;
  versions_[entity.id] = last_version_;
  return absl::OkStatus();
}

void PrivateAnimations::Release(EntityId id) {
  controllers_.erase(id);
  versions_.erase(id);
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
