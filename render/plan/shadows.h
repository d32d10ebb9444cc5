#pragma once

#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/batcher.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// One map around a small scene, or cascades through a large one. A map's size moves in steps and
// its texels are fixed in the world, so edges do not crawl as the camera moves or turns.
SunShadows PlanSunShadows(const DrawList& list, const PosedList& posed_list, Batcher& batcher);

}  // namespace orrery::render
