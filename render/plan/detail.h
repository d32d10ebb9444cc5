#pragma once

#include "render/frame/draw_list.h"
#include "render/plan/placement.h"

namespace orrery::render {

// Gives each placement the coarsest level that looks right at its size on screen, and keeps those
// in view within the triangle budget. Returns how many figures in view had to leave the stage.
int ChooseDetail(const DrawList& list, Stage& stage);

// The coarsest level that strays no further than `tolerance`, in scene space.
int LevelWithin(const Placement& placement, float tolerance);

}  // namespace orrery::render
