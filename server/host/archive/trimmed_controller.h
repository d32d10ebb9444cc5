#pragma once

#include "orrery/v1/animation.pb.h"
#include "sim/anim/controller.h"

namespace orrery::server {

// A model may have changed since a controller was stored: it was replaced just before a crash, or
// it comes from a later importer. This keeps what it can of the controller, as Rebound would.
Controller TrimmedController(const v1::Controller& stored, const Rig& rig);

}  // namespace orrery::server
