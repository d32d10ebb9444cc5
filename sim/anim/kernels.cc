#include "sim/anim/kernels.h"

#include <algorithm>
#include <array>

#include "sim/anim/constraint_solver.h"
#include "sim/anim/overrides.h"
#include "sim/anim/travel.h"
#include "sim/base/prefetch.h"

// The kernels keep vectors in structs, which those without a fixed size do not allow.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/anim/kernels.cc"
#include <hwy/foreach_target.h>
// The rest of this file is compiled once for each target.
#include <hwy/highway.h>

#include "sim/anim/blend-inl.h"
#include "sim/anim/matrices-inl.h"
#include "sim/anim/sole_clips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace orrery::HWY_NAMESPACE {

// The channels of neighbouring groups of nodes. Each layer is applied to all of them before the
// next is, so that the processor overlaps their long chains of arithmetic.
struct NodeChannels {
  template <typename Kind>
  HWY_INLINE void ApplyLayer(const Kind& kind, const BlendPlan& plan, const Layer& layer) const {
    using enum Track::Property;
    for (size_t i = 0; i < out.size(); ++i) {
      const int group = first_group + static_cast<int>(i);
      ApplyToChannel<4>(kind, plan, layer, NodeChannel(group, kRotation), rest[i].rotation.data(),
                        out[i].rotation.data());
      ApplyToChannel<3>(kind, plan, layer, NodeChannel(group, kPosition), rest[i].position.data(),
                        out[i].position.data());
      ApplyToChannel<3>(kind, plan, layer, NodeChannel(group, kScale), rest[i].scale.data(),
                        out[i].scale.data());
    }
  }

  int first_group;
  const NodeGroup* rest;
  std::span<NodeGroup> out;
};

struct MorphGroupChannel {
  template <typename Kind>
  HWY_INLINE void ApplyLayer(const Kind& kind, const BlendPlan& plan, const Layer& layer) const {
    ApplyToChannel<1>(kind, plan, layer, channel, rest, out);
  }

  int channel;
  const Row* rest;
  Row* out;
};

void LocalTransformsKernel(const BlendPlan& plan, int first_group, std::span<NodeGroup> out) {
  const NodeGroup* const rest = &plan.rig().baked->rest[first_group];
  for (size_t i = 0; i < out.size(); ++i) {
    CopyRows<3>(rest[i].position.data(), out[i].position.data());
    CopyRows<4>(rest[i].rotation.data(), out[i].rotation.data());
    CopyRows<3>(rest[i].scale.data(), out[i].scale.data());
  }
  ApplyLayers(plan, NodeChannels{first_group, rest, out});

  const std::vector<NodeOverride>& nodes = *plan.controller().nodes;
  const int first = first_group * kGroupSize;
  for (auto each = std::ranges::lower_bound(nodes, first, {}, &NodeOverride::node);
       each != nodes.end() && each->node < first + std::ssize(out) * kGroupSize; ++each) {
    NodeGroup& group = out[(each->node - first) / kGroupSize];
    const int lane = each->node % kGroupSize;
    group.Set(lane, Overridden(group.Get(lane), *each, plan.time()));
  }
}

void MorphWeightsKernel(const BlendPlan& plan, int group, Row& out) {
  const Row& rest = plan.rig().baked->rest_morph_weights[group];
  out = rest;
  ApplyLayers(plan,
              MorphGroupChannel{MorphChannel(plan.rig().skeleton.size(), group), &rest, &out});

  const std::vector<MorphOverride>& morphs = *plan.controller().morphs;
  for (auto each = std::ranges::lower_bound(morphs, group * kGroupSize, {}, &MorphOverride::morph);
       each != morphs.end() && each->morph / kGroupSize == group; ++each) {
    float& weight = out.lanes[each->morph % kGroupSize];
    weight = static_cast<float>(Overridden(double{weight}, each->weight, plan.time()));
  }
}

// The local transforms of a pass for any controller, by way of its layers.
class Layered {
 public:
  HWY_INLINE Layered(const BlendPlan& plan, const PosingPass& pass) : first_(pass.first_group) {
    LocalTransformsKernel(plan, pass.first_group, std::span(groups_).first(pass.group_count));
  }

  HWY_INLINE static bool Animates(size_t /*group*/) { return true; }
  HWY_INLINE Value<3> PositionAt(size_t group, size_t lane) const {
    return LoadValue<3>(groups_[group - first_].position.data(), lane);
  }
  HWY_INLINE Rotation RotationAt(size_t group, size_t lane) const {
    return LoadValue<4>(groups_[group - first_].rotation.data(), lane);
  }
  HWY_INLINE Value<3> ScaleAt(size_t group, size_t lane) const {
    return LoadValue<3>(groups_[group - first_].scale.data(), lane);
  }

 private:
  size_t first_;
  std::array<NodeGroup, kGroupsPerPass> groups_;
};

HWY_INLINE void PoseMatrices(const BlendPlan& plan, glm::mat4* matrices,
                             MatrixPrefetcher prefetcher) {
  const BakedSkeleton& skeleton = *plan.rig().baked;
  const NodeGroup* const rest = skeleton.rest.data();
  const std::span<const BlendPlan::Source> clips = plan.SoleClips();
  for (const PosingPass& pass : skeleton.passes) {
    PassMatrices locals;
    if (clips.size() == 1) {
      MakeLocalMatrices(SoleClip(clips[0], rest), pass, prefetcher, locals);
    } else if (clips.size() == 2) {
      MakeLocalMatrices(CrossFade(clips[0], clips[1], rest), pass, prefetcher, locals);
    } else {
      MakeLocalMatrices(Layered(plan, pass), pass, prefetcher, locals);
    }

    if (plan.controller().nodes->empty()) {
      CopyFixedMatrices(pass, prefetcher, matrices);
    } else {
      Concatenate(pass.fixed, locals, prefetcher, matrices);  // An override can move any node.
    }
    Concatenate(pass.moving, locals, prefetcher, matrices);
  }
}

HWY_INLINE void PoseMorphs(const BlendPlan& plan, std::span<float> weights) {
  for (size_t first = 0; first < weights.size(); first += kGroupSize) {
    Row row;
    MorphWeightsKernel(plan, static_cast<int>(first / kGroupSize), row);
    std::copy_n(row.lanes.begin(), std::min<size_t>(kGroupSize, weights.size() - first),
                &weights[first]);
  }
}

void PoseJobsKernel(std::span<const PoseJob> jobs) {
  constexpr size_t kControllersAhead = 3;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (i + kControllersAhead < jobs.size()) Prefetch(*jobs[i + kControllersAhead].controller);
    const PoseJob& job = jobs[i];
    const bool alike = i + 1 < jobs.size() && jobs[i + 1].rig == job.rig;
    const BlendPlan plan(*job.rig, *job.controller, job.time);
    PoseMatrices(plan, job.matrices.data(),
                 MatrixPrefetcher(jobs[alike ? i + 1 : i].matrices.data()));
    if (plan.removes_travel()) RemoveTravel(plan, job.matrices);
    if (job.controller->constraints) {
      SolveConstraints(*job.rig, *job.controller->constraints, job.time, job.matrices);
    }
    PoseMorphs(plan, job.morph_weights);
  }
}

}  // namespace orrery::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace orrery {

HWY_EXPORT(PoseJobsKernel);
HWY_EXPORT(LocalTransformsKernel);
HWY_EXPORT(MorphWeightsKernel);

void RunPoseJobs(std::span<const PoseJob> jobs) { HWY_DYNAMIC_DISPATCH(PoseJobsKernel)(jobs); }

NodeGroup LocalTransformsOf(const BlendPlan& plan, int group) {
  NodeGroup locals;
  HWY_DYNAMIC_DISPATCH(LocalTransformsKernel)(plan, group, {&locals, 1});
  return locals;
}

Row MorphWeightsOf(const BlendPlan& plan, int group) {
  Row weights;
  HWY_DYNAMIC_DISPATCH(MorphWeightsKernel)(plan, group, weights);
  return weights;
}

}  // namespace orrery
#endif
