// Keeps the locomotions of a controller at the speed of its entity.

#pragma once

#include "sim/anim/controller.h"

namespace orrery {

// The lowest layer's locomotion, or null.
const Blend* FindLocomotion(const Controller& controller);

// Whether FollowSpeed would change anything. A difference that leaves a planted foot nearly still
// is not worth a change, which every client that sees the entity would be sent.
bool NeedsNewSpeed(const Controller& controller, double speed);

// From the world time `since` on, the model moves at `speed`, in its own metres a second. Negative
// is backward.
void FollowSpeed(Controller& controller, const Rig& rig, double speed, double since);

}  // namespace orrery
