#pragma once

#include "sim/model/mesh.h"

namespace orrery::assets {

// Merges vertices that are equal in every attribute, weights and morph targets included, and drops
// those that no index uses. The indices must be in range.
void Weld(Primitive& primitive);

}  // namespace orrery::assets
