#pragma once

#include <span>

#include "assets/retarget/figure.h"
#include "assets/retarget/mapping.h"

namespace orrery::assets::retarget {

// Pairs two humanoids by their roles. The first rule is that of the hips. `pairs` has, for each
// node of the source, the target's node of that name or kNone; it serves for tails, capes and
// faces.
Mapping MapHumanoids(const Figure& source, const Figure& target, std::span<const int> pairs);

}  // namespace orrery::assets::retarget
