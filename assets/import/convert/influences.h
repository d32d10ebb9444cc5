#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/model/mesh.h"

namespace orrery::assets {

struct Influence {
  uint16_t joint = 0;
  float weight = 0;
};

// Formats list the vertices of each joint; a Primitive wants the joints of each vertex. A vertex
// without any follows `fallback_joint`.
void SetInfluences(std::span<const std::vector<Influence>> by_vertex, uint16_t fallback_joint,
                   Primitive& primitive);

}  // namespace orrery::assets
