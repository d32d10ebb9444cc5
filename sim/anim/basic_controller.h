// A basic controller has no blend space, root motion mode or constraint. It is all that a client
// without FEATURE_EXTENDED_CONTROLLERS can evaluate.

#pragma once

#include "sim/anim/controller.h"

namespace orrery {

bool IsBasic(const Controller& controller);

// The basic controller whose pose is nearest. A blend space becomes its leading clip, the root of a
// clip that plays in place is held at its first position, and constraints are left out.
Controller NearestBasic(Controller controller, const Rig& rig);

}  // namespace orrery
