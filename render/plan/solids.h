// Exporters mark most materials double-sided, and then every hidden back face is drawn. But from
// outside, a solid's back faces are always behind its front ones, and can be culled after all.

#pragma once

#include <cstdint>
#include <span>

#include "sim/model/mesh.h"

namespace orrery::render {

// Moves the triangles of solids to the front of `indices`, keeping their order otherwise, and
// returns how many indices they have. A solid is a closed surface that faces outward, and that no
// joint or morph can pull apart.
size_t PutSolidsFirst(const Primitive& primitive, std::span<uint32_t> indices);

}  // namespace orrery::render
