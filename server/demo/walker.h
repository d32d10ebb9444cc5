#pragma once

#include "sim/model/compile/asset.h"

namespace orrery::server {

// In metres a second: the speeds at which the feet of the clips `walk` and `run` do not slide.
inline constexpr double kWalkSpeed = 1.3;
inline constexpr double kRunSpeed = 3.6;

// A skinned toy robot, 1.8 m tall, with the clips idle, walk, run and wave. Its shell is white, to
// take a tint.
Asset MakeWalker();

}  // namespace orrery::server
