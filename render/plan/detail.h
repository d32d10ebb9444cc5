#pragma once

#include "render/frame/draw_list.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// Poses the list as PoseList does, gives each primitive the coarsest level that looks right at its
// size on screen, and keeps those in view within the triangle budget. Returns how many instances in
// view were left out for it.
int PoseWithinBudget(const DrawList& list, PosedList& posed_list, std::vector<glm::vec4>& palette);

// The coarsest level that strays no further than `tolerance`, in scene space.
int LevelWithin(const PosedPrimitive& primitive, float tolerance);

}  // namespace orrery::render
