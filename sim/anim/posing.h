// From controllers to matrices. These functions keep nothing about an instance between calls, and
// any number of threads may call them at once. Times are finite world times.

#pragma once

#include <span>

#include "sim/anim/controller.h"
#include "sim/model/pose.h"

namespace orrery {

class Workers;

struct PoseJob {
  const Rig* rig = nullptr;
  const Controller* controller = nullptr;
  double time = 0;
  std::span<glm::mat4> matrices;   // Out: one for each node, in model space.
  std::span<float> morph_weights;  // Out: one for each of the skeleton's; or empty, to skip them.
};

// Poses many instances. SIMD lanes hold neighbouring nodes of one instance, so jobs may mix models
// in any order. Once a thread has posed its largest model, it allocates nothing.
void PoseBatch(std::span<const PoseJob> jobs, Workers& workers);

Pose PoseOf(const Rig& rig, const Controller& controller, double time);

// One node's matrix in model space, at the cost of its ancestors only.
glm::mat4 PoseNode(const Rig& rig, const Controller& controller, double time, int node);

}  // namespace orrery
