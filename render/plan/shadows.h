#pragma once

#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/batcher.h"
#include "render/plan/placement.h"
#include "render/plan/plan.h"

namespace orrery::render {

// One map around a small scene, or cascades through a large one. A map's size moves in steps and
// its texels are fixed in the world, so edges do not crawl as the camera moves or turns.
SunShadows PlanSunShadows(const DrawList& list, const Stage& stage, Batcher& batcher);

// A blob at the foot of each figure that is not flat. It shows only where there is ground.
void PlanBlobs(const DrawList& list, const Stage& stage, const glm::mat4& to_clip,
               std::vector<Blob>& blobs);

}  // namespace orrery::render
