#pragma once

#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// Appends the list's lines, and its overlays for each instance in view.
void PlanOverlays(const DrawList& list, const PosedList& posed_list, const glm::mat4& to_clip,
                  std::vector<Stroke>& strokes);

}  // namespace orrery::render
