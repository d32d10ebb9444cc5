#pragma once

#include "render/frame/draw_list.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// Gives each posed primitive the coarsest level that looks right at its size on screen, and keeps
// those in view within the triangle budget. Returns how many instances in view were left out for
// it.
int ChooseDetail(const DrawList& list, PosedList& posed_list);

// The coarsest level that strays no further than `tolerance`, in scene space.
int LevelWithin(const PosedPrimitive& primitive, float tolerance);

}  // namespace orrery::render
