#pragma once

#include "render/frame/draw_list.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// The cheapest rate at which the primitive, at its level, looks as it would if each pixel were lit.
// Plain shading without shadow maps is always at the vertices, if the material and the haze allow
// it.
ShadingRate ChooseShadingRate(const DrawList& list, const PosedPrimitive& primitive);

}  // namespace orrery::render
