#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/math/shapes.h"

namespace orrery {

// The indices of the spheres, sorted along a Morton curve, so that most are near the one before.
// An octree takes a crowd much faster in this order, because the cells that it needs stay cached.
std::vector<uint32_t> MortonOrder(std::span<const Sphere> spheres);

}  // namespace orrery
