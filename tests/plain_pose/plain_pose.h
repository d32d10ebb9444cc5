// The twin of sim/anim's posing: the formulas of docs/animation.md, one node at a time, in doubles,
// from the authored tracks. It calls none of the code that it checks.

#pragma once

#include <span>

#include "sim/anim/controller.h"
#include "sim/model/pose.h"

namespace orrery {

Pose PlainPose(const Rig& rig, const Controller& controller, double time);

// Its last step alone, for targets in model space. A constraint can magnify the small differences
// between two ways to sample a clip, so a test may give both solvers the same pose.
void PlainConstraints(const Rig& rig, const Controller& controller, double time, Pose& pose);

// The largest difference in any column: for an axis as a share of the matrix's longest, and for an
// origin as a share of the farthest origin. NaN counts as infinite.
double MatrixError(std::span<const glm::mat4> actual, std::span<const glm::mat4> expected);

}  // namespace orrery
