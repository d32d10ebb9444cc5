// From controllers to matrices. These functions keep nothing about an instance between calls, and
// any number of threads may call them at once. Times are finite world times. A constraint acts only
// through targets in model space, so see Resolved (sim/anim/targets.h).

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

// One node's matrix in model space, at the cost of its ancestors only unless a constraint moves it.
glm::mat4 PoseNode(const Rig& rig, const Controller& controller, double time, int node);

// The same as if the controller had no constraints.
glm::mat4 PoseNodeUnconstrained(const Rig& rig, const Controller& controller, double time,
                                int node);

// The matrix that `pose_node` gives, for a socket. A scale of zero, with which clips hide things,
// leaves no rotation in a matrix, so there this puts the rotation back.
glm::mat4 PoseSocketNode(const Rig& rig, const Controller& controller, double time, int node,
                         decltype(PoseNode)* pose_node = PoseNode);

// Whether a constraint can move `node`.
bool IsConstrained(const Rig& rig, const Controller& controller, int node);

}  // namespace orrery
