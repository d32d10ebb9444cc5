// Playing in place: the distance that clips have covered is taken out of the posed matrices. The
// kernels blend the clips as they were authored, so their short cuts still apply.

#pragma once

#include <span>

#include "sim/anim/blend_plan.h"

namespace orrery {

// In model space, how far the clips that play in place have carried `node`.
glm::vec3 TravelOf(const BlendPlan& plan, int node);

// Takes that out of every node's matrix.
void RemoveTravel(const BlendPlan& plan, std::span<glm::mat4> matrices);

}  // namespace orrery
