#include "sim/anim/posing.h"

#include <algorithm>
#include <glm/matrix.hpp>
#include <vector>

#include "sim/anim/kernels.h"
#include "sim/anim/travel.h"
#include "sim/base/check.h"
#include "sim/base/workers.h"

namespace orrery {

void PoseBatch(std::span<const PoseJob> jobs, Workers& workers) {
  constexpr size_t kJobsPerRange = 128;
  workers.ForEachRange(jobs.size(), kJobsPerRange, [&](size_t begin, size_t end) {
    const std::span<const PoseJob> range = jobs.subspan(begin, end - begin);
    for (const PoseJob& job : range) {
      const Skeleton& skeleton = job.rig->skeleton;
      ORRERY_CHECK(job.matrices.size() == skeleton.parents.size());
      ORRERY_CHECK(job.morph_weights.empty() ||
                   job.morph_weights.size() == skeleton.morph_names.size());
    }
    RunPoseJobs(range);
  });
}

Pose PoseOf(const Rig& rig, const Controller& controller, double time) {
  Pose pose;
  pose.matrices.resize(rig.skeleton.size());
  pose.morph_weights.resize(rig.skeleton.morph_names.size());
  const PoseJob job{&rig, &controller, time, pose.matrices, pose.morph_weights};
  RunPoseJobs({&job, 1});
  return pose;
}

glm::mat4 PoseNode(const Rig& rig, const Controller& controller, double time, int node) {
  if (!IsConstrained(rig, controller, node)) {
    return PoseNodeUnconstrained(rig, controller, time, node);
  }
  thread_local std::vector<glm::mat4> matrices;
  matrices.resize(rig.skeleton.size());
  const PoseJob job{&rig, &controller, time, matrices};
  RunPoseJobs({&job, 1});
  return matrices[node];
}

glm::mat4 PoseNodeUnconstrained(const Rig& rig, const Controller& controller, double time,
                                int node) {
  const BlendPlan plan(rig, controller, time);
  const glm::vec3 travel = plan.removes_travel() ? TravelOf(plan, node) : glm::vec3(0);
  glm::mat4 matrix(1);
  while (node != kNone) {
    const int first = node - node % kGroupSize;
    const NodeGroup locals = LocalTransformsOf(plan, node / kGroupSize);
    for (; node >= first; node = rig.skeleton.parents[node]) {
      matrix = locals.Get(node - first).ToMatrix() * matrix;
    }
  }
  matrix[3] -= glm::vec4(travel, 0);
  return matrix;
}

glm::mat4 PoseSocketNode(const Rig& rig, const Controller& controller, double time, int node,
                         decltype(PoseNode)* pose_node) {
  const glm::mat4 matrix = pose_node(rig, controller, time, node);
  if (glm::determinant(glm::dmat3(matrix)) != 0) return matrix;

  // Finds the highest ancestor that has collapsed, and the rotation from its parent down.
  const BlendPlan plan(rig, controller, time);
  glm::quat turn(1, 0, 0, 0);
  glm::quat beneath_intact = turn;
  int intact = node;
  for (; node != kNone; node = rig.skeleton.parents[node]) {
    const NodeTransform local = LocalTransformsOf(plan, node / kGroupSize).Get(node % kGroupSize);
    turn = glm::normalize(local.rotation * turn);
    if (local.scale.x != 0 && local.scale.y != 0 && local.scale.z != 0) continue;
    beneath_intact = turn;
    intact = rig.skeleton.parents[node];
  }
  const glm::mat4 above = intact == kNone ? glm::mat4(1) : pose_node(rig, controller, time, intact);
  glm::mat4 socket = above * glm::mat4_cast(beneath_intact);
  socket[3] = matrix[3];
  return socket;
}

bool IsConstrained(const Rig& rig, const Controller& controller, int node) {
  return std::ranges::any_of(*controller.constraints, [&](const Constraint& constraint) {
    return rig.baked->IsInSubtree(node, constraint.nodes.front());
  });
}

}  // namespace orrery
