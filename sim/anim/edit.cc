#include "sim/anim/edit.h"

#include "sim/anim/patching.h"

namespace orrery {

const ConstraintTarget* TargetOf(const ControllerEdit& edit) {
  const auto target_of = [](const auto* patch) {
    return patch != nullptr && patch->target ? &*patch->target : nullptr;
  };
  const ConstraintTarget* const target = target_of(std::get_if<LookAtPatch>(&edit));
  return target != nullptr ? target : target_of(std::get_if<IkPatch>(&edit));
}

absl::Status Edit(Controller& controller, const Rig& rig, const ControllerEdit& edit, double now) {
  return std::visit([&](const auto& patch) { return Apply(patch, rig, now, controller); }, edit);
}

}  // namespace orrery
