#include "sim/base/error.h"
#include "sim/world/world.h"

namespace orrery {

absl::Status World::Validate() const {
  ORRERY_RETURN_IF_ERROR(motion_.envelopes().Validate());
  size_t moving = 0;
  for (Slot slot = 0; slot < entities_.slot_count(); ++slot) {
    const Entity& entity = entities_[slot];
    const auto about_it = [&](const absl::Status& status) {
      return Within(absl::StrFormat("slot %d, %s", slot, Quoted(entity.name)), status);
    };
    const auto expect = [&](bool holds, std::string_view what) {
      return holds ? absl::OkStatus() : about_it(Internal("INCONSISTENT", "wrong %s", what));
    };
    if (const absl::Status status = motion_.Validate(slot, time()); !status.ok()) {
      return about_it(status);
    }
    ORRERY_RETURN_IF_ERROR(expect(stamps_[slot].id == entity.id, "stamp"));
    ORRERY_RETURN_IF_ERROR(expect(scheduler_.IsConsistent(slot, time()), "event timers"));
    ORRERY_RETURN_IF_ERROR(
        expect(colliders_.contains(slot) == entity.traits->collider &&
                   always_visible_.contains(slot) == entity.traits->always_visible,
               "sets"));
    if (entity.id == 0) continue;
    ORRERY_RETURN_IF_ERROR(expect(
        entities_.SlotOf(entity.name) == slot && entities_.SlotOf(entity.id) == slot, "index"));
    for (const std::string& tag : entity.traits->tags) {
      ORRERY_RETURN_IF_ERROR(expect(entities_.WithTag(tag).contains(slot), "tag index"));
    }
    if (IsMoving(slot)) ++moving;
  }
  return moving == moving_count() ? absl::OkStatus()
                                  : Internal("INCONSISTENT", "wrong count of moving entities");
}

}  // namespace orrery
