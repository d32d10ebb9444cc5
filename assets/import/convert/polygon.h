#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/math/vectors.h"

namespace orrery::assets {

// Appends triangles that cover a polygon and wind as it does. `corners` index `positions`. It may
// be concave; one that crosses itself is still given a triangle for all but two corners.
void Triangulate(std::span<const uint32_t> corners, std::span<const glm::vec3> positions,
                 std::vector<uint32_t>& indices);

}  // namespace orrery::assets
