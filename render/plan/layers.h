// Parts are sorted by depth, but the triangles of one part are not. So a see-through part is drawn
// in layers, each of which comes out right in any order.

#pragma once

#include "render/frame/draw_list.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// Whether the shape is lit as glass in this picture.
bool IsGlass(const DrawList& list, const Shape& shape);

// Whether it is clear all over, so that it casts no shadow.
bool LetsSunThrough(const Material& material);

// What see-through primitives are sorted by. Glass goes by its near side, so that a bottle is drawn
// after what it holds.
float BlendingDepth(const PosedPrimitive& primitive, const glm::vec3& forward);

// Moves the opaque pixels of the plan's blended batches among its opaque ones, and decides when
// glass copies the picture.
void SplitIntoLayers(const DrawList& list, Plan& plan);

}  // namespace orrery::render
