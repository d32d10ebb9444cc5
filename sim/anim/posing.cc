#include "sim/anim/posing.h"

#include "sim/anim/kernels.h"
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
  const BlendPlan plan(rig, controller, time);
  glm::mat4 matrix(1);
  while (node != kNone) {
    const int first = node - node % kGroupSize;
    const NodeGroup locals = LocalTransformsOf(plan, node / kGroupSize);
    for (; node >= first; node = rig.skeleton.parents[node]) {
      matrix = locals.Get(node - first).ToMatrix() * matrix;
    }
  }
  return matrix;
}

}  // namespace orrery
