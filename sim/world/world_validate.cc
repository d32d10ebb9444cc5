#include "sim/base/error.h"
#include "sim/world/entities/hierarchy.h"
#include "sim/world/world.h"

namespace orrery {
namespace {

// Something that has come to rest is not evaluated again, so its last bits may differ.
bool AreClose(const Transform& a, const Transform& b) {
  return glm::distance(a.position, b.position) <= 1e-6 && a.scale == b.scale &&
         std::abs(glm::dot(a.rotation, b.rotation)) >= 1 - 1e-9;
}

}  // namespace

absl::Status World::Validate() const {
  ORRERY_RETURN_IF_ERROR(octree_.Validate());
  for (Slot slot = 0; slot < entities_.slot_count(); ++slot) {
    const Entity& entity = entities_[slot];
    const auto expect = [&](bool holds, std::string_view what) {
      return holds ? absl::OkStatus()
                   : Internal("INCONSISTENT", "slot %d, %s: wrong %s", slot, Quoted(entity.name),
                              what);
    };
    ORRERY_RETURN_IF_ERROR(expect(stamps_[slot].id == entity.id, "stamp"));
    ORRERY_RETURN_IF_ERROR(expect(octree_.Contains(slot) == (entity.id != 0), "octree membership"));
    ORRERY_RETURN_IF_ERROR(expect(movers_.Contains(slot) == KeepsMoving(entity, time()), "movers"));
    ORRERY_RETURN_IF_ERROR(
        expect(animation_timers_.TimeOf(slot) == NextAnimationEventOf(entity) &&
                   arrival_timers_.TimeOf(slot) == entity.placement.NextArrival(time()),
               "agenda"));
    ORRERY_RETURN_IF_ERROR(
        expect(colliders_.contains(slot) == entity.traits->collider &&
                   always_visible_.contains(slot) == entity.traits->always_visible,
               "sets"));
    if (entity.id == 0) continue;

    const Sphere own = entity.model ? BoundsOf(entity.model->rig(), entity.controller) : Sphere();
    const uint32_t ancestors = entity.parent == kNoSlot ? 0 : depth(entity.parent) + 1;
    ORRERY_RETURN_IF_ERROR(expect(
        entities_.SlotOf(entity.name) == slot && entities_.SlotOf(entity.id) == slot, "index"));
    ORRERY_RETURN_IF_ERROR(expect(depth(slot) == ancestors, "depth"));
    ORRERY_RETURN_IF_ERROR(expect(
        AreClose(transforms_[slot], WorldTransformAt(entities_, slot, time())), "transform"));
    ORRERY_RETURN_IF_ERROR(expect(bounds(slot) == transforms_[slot] * own, "bounds"));
  }
  return absl::OkStatus();
}

}  // namespace orrery
