// The studio's floor, and the soft shadow that it shows.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/batcher.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// The shadow is worked out on a grid with this many texels to a side.
inline constexpr int kFloorTexels = 192;

// Nothing if the picture has no floor, or sees it from below.
std::optional<Floor> PlanFloor(const DrawList& list, const PosedList& posed_list, Batcher& batcher);

// For each texel, the share of the light that is kept from it. `heights` has the height of the
// lowest surface above each texel, in floor radii, and 1 where there is none.
std::vector<float> ContactShadow(std::span<const float> heights);

}  // namespace orrery::render
