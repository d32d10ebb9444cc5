// Look-at and two-bone IK, by the formulas of docs/animation.md. Both work on posed matrices in
// model space, where a node's descendants follow it without a gap, so a turn is one short loop.

#pragma once

#include <span>

#include "sim/anim/constraint.h"
#include "sim/model/rig.h"

namespace orrery {

// `matrices` has one for each node. Only aims at points in model space count.
void SolveConstraints(const Rig& rig, std::span<const Constraint> constraints, double time,
                      std::span<glm::mat4> matrices);

}  // namespace orrery
