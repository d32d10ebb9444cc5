#pragma once

#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/placement.h"
#include "render/plan/plan.h"

namespace orrery::render {

// Appends the list's overlays for each figure in view.
void PlanOverlays(const DrawList& list, const Stage& stage, const glm::mat4& to_clip,
                  std::vector<Stroke>& strokes);

}  // namespace orrery::render
