#include "sim/anim/kernels.h"

#include <algorithm>
#include <array>

#include "sim/anim/constraint_solver.h"
#include "sim/anim/overrides.h"
#include "sim/anim/travel.h"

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

// Each layer is applied to this many groups before the next is. They stay in the first-level cache,
// and the processor overlaps their long chains of arithmetic.
inline constexpr int kGroupsPerPass = 8;

// The channels of neighbouring groups of nodes.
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
    for (size_t lane = 0; lane < kGroupSize; lane += kSliceSize) {
      StoreValue(LoadValue<3>(rest[i].position.data(), lane), out[i].position.data(), lane);
      StoreValue(LoadValue<4>(rest[i].rotation.data(), lane), out[i].rotation.data(), lane);
      StoreValue(LoadValue<3>(rest[i].scale.data(), lane), out[i].scale.data(), lane);
    }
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

// The locals of any controller, by way of its layers. They must be asked for in order.
class Layered {
 public:
  HWY_INLINE explicit Layered(const BlendPlan& plan) : plan_(plan) {}

  HWY_INLINE Locals At(int group, size_t lane) {
    if (group % kGroupsPerPass == 0 && lane == 0) {
      const size_t left = plan_.rig().baked->rest.size() - group;
      LocalTransformsKernel(plan_, group, {pass_.data(), std::min(left, pass_.size())});
    }
    const NodeGroup& rows = pass_[group % kGroupsPerPass];
    return {LoadValue<3>(rows.position.data(), lane), LoadValue<4>(rows.rotation.data(), lane),
            LoadValue<3>(rows.scale.data(), lane)};
  }

 private:
  const BlendPlan& plan_;
  std::array<NodeGroup, kGroupsPerPass> pass_;
};

// `source` gives the Locals of each slice of each group.
template <typename Source>
HWY_INLINE void Concatenate(Source source, Hierarchy hierarchy, size_t nodes) {
  for (size_t first = 0; first < nodes; first += kGroupSize) {
    LocalMatrices locals;
    for (size_t lane = 0; lane < kGroupSize; lane += kSliceSize) {
      locals.Assign(source.At(static_cast<int>(first / kGroupSize), lane), lane);
    }
    hierarchy.Append(locals, nodes - first);
  }
}

HWY_INLINE void PoseMatrices(const BlendPlan& plan, std::span<glm::mat4> matrices,
                             const glm::mat4* upcoming) {
  const NodeGroup* const rest = plan.rig().baked->rest.data();
  const Hierarchy hierarchy(plan.rig().skeleton.parents.data(), matrices.data(), upcoming);
  const std::span<const BlendPlan::Source> clips = plan.SoleClips();
  if (clips.size() == 1) {
    Concatenate(SoleClip(clips[0], rest), hierarchy, matrices.size());
  } else if (clips.size() == 2) {
    Concatenate(CrossFade(clips[0], clips[1], rest), hierarchy, matrices.size());
  } else {
    Concatenate(Layered(plan), hierarchy, matrices.size());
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
  for (size_t i = 0; i < jobs.size(); ++i) {
    const PoseJob& job = jobs[i];
    const bool alike = i + 1 < jobs.size() && jobs[i + 1].rig == job.rig;
    const BlendPlan plan(*job.rig, *job.controller, job.time);
    PoseMatrices(plan, job.matrices, jobs[alike ? i + 1 : i].matrices.data());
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
