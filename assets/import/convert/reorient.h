#pragma once

#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Brings an asset to our axes and units. `axes` takes the file's directions to ours, and may be a
// mirror.
//
// The unit goes into every length and the turn into the top nodes, so that no joint is left with a
// scale of 100, and the same skeleton in two files has the same nodes.
void Reorient(const glm::mat3& axes, float metres_per_unit, Asset& asset);

}  // namespace orrery::assets
