#pragma once

#include <span>
#include <vector>

#include "sim/model/baked.h"
#include "sim/model/rig.h"

namespace orrery {

// `ranges` tells which nodes the rig's clips animate.
std::vector<PosingPass> MakePosingPasses(const Skeleton& skeleton,
                                         std::span<const NodeRange> ranges);

}  // namespace orrery
