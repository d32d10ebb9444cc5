// The SIMD kernels behind posing.h. Each call runs the best version that the CPU has.

#pragma once

#include <span>

#include "sim/anim/blend_plan.h"
#include "sim/anim/posing.h"

namespace orrery {

// On the calling thread.
void RunPoseJobs(std::span<const PoseJob> jobs);

// The local transforms of one group of nodes, after layers and overrides.
NodeGroup LocalTransformsOf(const BlendPlan& plan, int group);

// One group of morph weights, after layers and overrides.
Row MorphWeightsOf(const BlendPlan& plan, int group);

}  // namespace orrery
