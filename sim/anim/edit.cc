#include "sim/anim/edit.h"

#include "sim/anim/patching.h"

namespace orrery {

absl::Status Edit(Controller& controller, const Rig& rig, const ControllerEdit& edit, double now) {
  return std::visit([&](const auto& patch) { return Apply(patch, rig, now, controller); }, edit);
}

}  // namespace orrery
