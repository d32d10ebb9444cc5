// Terrain fills every texel of a shadow map, and shades little. A sunbeam that a hill stops leaves
// the hill through a slope that faces away from the sun, so only those slopes need to be drawn.

#pragma once

#include <cstdint>
#include <span>

#include "render/plan/shape.h"

namespace orrery::render {

// Whether the shape is a wide, rigid mesh that is seen from one side.
bool MayBeTerrain(const Shape& shape);

// Moves to the front of `indices`, which are the primitive's own, the triangles that face up and
// have no other beneath them. Returns how many indices they have. A roof is not among them.
size_t PutGroundFirst(const Primitive& primitive, std::span<uint32_t> indices);

}  // namespace orrery::render
