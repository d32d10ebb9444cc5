#pragma once

#include "sim/model/track.h"

namespace orrery::assets::glb {

// A track of a compiled model, made to keep glTF's rules while it moves as before from time 0 on:
// its times are not negative and strictly rise, its rotations have unit length, and a cubic has at
// least two keys.
Track StrictTrack(Track track);

}  // namespace orrery::assets::glb
