// Plain shapes, centred on the origin and a metre wide, so that a scale is a size. They are nearly
// white, so that a tint is a colour.

#pragma once

#include "sim/model/compile/asset.h"

namespace orrery::server {

Asset MakeBox();
Asset MakePlane();  // Level, and seen from both sides.
Asset MakeSphere();
Asset MakeCylinder();
Asset MakeCone();
Asset MakeCapsule();  // Two metres tall.
Asset MakeTorus();    // Level, and a quarter of a metre thick.

}  // namespace orrery::server
