#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>

#include <cstdint>
#include <span>
#include <vector>

#include "sim/anim/edit.h"
#include "sim/anim/events.h"
#include "sim/world/observer.h"
#include "sim/world/speedometer.h"

namespace orrery {

// One session's own controllers, and the events that they raise.
class PrivateAnimations {
 public:
  struct Events {
    std::vector<KeptEvent> events;
    uint64_t missed = 0;
  };

  const PrivateControllers& controllers() const { return controllers_; }

  // Changes with each edit of the entity's private controller. It is 0 while there is none.
  uint32_t VersionOf(EntityId id) const {
    if (versions_.empty()) return 0;
    const auto found = versions_.find(id);
    return found == versions_.end() ? 0 : found->second;
  }

  // Raises the events since the last call, forgets despawned entities, and follows replaced models
  // and changed speeds. Call it before any other method whenever the world may have changed.
  void CatchUp(const World& world);

  // Edits the session's copy of the entity's controller, made now if need be. All or nothing.
  absl::Status Animate(const World& world, Slot slot, std::span<const ControllerEdit> edits,
                       size_t max_controllers);
  void Release(EntityId id);

  Events TakeEvents() { return std::exchange(raised_, {}); }

 private:
  void Raise(const World& world, const Entity& entity, const AnimationEvent& event);
  // Keeps a private locomotion at its entity's speed. `moved` says that the placement has changed.
  void FollowEntity(const World& world, const Entity& entity, bool moved, Controller& controller);
  void RaiseVersion(EntityId id);

  PrivateControllers controllers_;
  absl::flat_hash_map<EntityId, Speedometer> speedometers_;  // For those that have a locomotion.
  absl::flat_hash_map<EntityId, uint32_t> versions_;
  uint32_t last_version_ = 0;
  uint64_t revision_ = 0;
  double time_ = 0;
  Events raised_;
};

}  // namespace orrery
