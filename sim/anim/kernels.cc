#include "sim/anim/kernels.h"

#include <algorithm>
#include <array>

#include "sim/anim/overrides.h"

// The kernels keep vectors in structs, which those without a fixed size do not allow.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/anim/kernels.cc"
#include <hwy/foreach_target.h>
// The rest of this file is compiled once for each target.
#include <hwy/highway.h>

#include "sim/anim/blend-inl.h"

HWY_BEFORE_NAMESPACE();
namespace orrery::HWY_NAMESPACE {

// The 3 x 3 parts of a group's local matrices, column by column.
using Bases = std::array<Row, 9>;

HWY_INLINE void BlendGroup(const BlendPlan& plan, int group, NodeGroup& out) {
  using Property = Track::Property;
  const NodeGroup& rest = plan.rig().baked->rest[group];
  BlendChannel<4>(plan, NodeChannel(group, Property::kRotation), rest.rotation.data(),
                  out.rotation.data());
  BlendChannel<3>(plan, NodeChannel(group, Property::kPosition), rest.position.data(),
                  out.position.data());
  BlendChannel<3>(plan, NodeChannel(group, Property::kScale), rest.scale.data(), out.scale.data());

  const std::vector<NodeOverride>& nodes = plan.controller().nodes;
  for (auto each = std::ranges::lower_bound(nodes, group * kGroupSize, {}, &NodeOverride::node);
       each != nodes.end() && each->node / kGroupSize == group; ++each) {
    const int lane = each->node % kGroupSize;
    out.Set(lane, Overridden(out.Get(lane), *each, plan.time()));
  }
}

HWY_INLINE void ComputeBases(const NodeGroup& locals, Bases& out) {
  for (size_t lane = 0; lane < kGroupSize; lane += kSliceSize) {
    const Rotation q = LoadValue<4>(locals.rotation.data(), lane);
    const Value<3> scale = LoadValue<3>(locals.scale.data(), lane);
    const Slice x2 = q[0] + q[0];
    const Slice y2 = q[1] + q[1];
    const Slice z2 = q[2] + q[2];
    const Slice one = Splat(1);
    const Value<9> basis = {
        {one - q[1] * y2 - q[2] * z2, q[0] * y2 + q[3] * z2, q[0] * z2 - q[3] * y2,  //
         q[0] * y2 - q[3] * z2, one - q[0] * x2 - q[2] * z2, q[1] * z2 + q[3] * x2,  //
         q[0] * z2 + q[3] * y2, q[1] * z2 - q[3] * x2, one - q[0] * x2 - q[1] * y2}};
    for (size_t i = 0; i < out.size(); ++i) {
      hn::Store(basis[i] * scale[i / 3], Floats(), &out[i].lanes[lane]);
    }
  }
}

// out = parent x the local matrix in one lane. Here a vector is a column, and each local number is
// broadcast from its row, so nothing is ever transposed.
HWY_INLINE void Concatenate(const glm::mat4& parent, const NodeGroup& locals, const Bases& bases,
                            int lane, glm::mat4& out) {
  const hn::CappedTag<float, 4> d;
  for (int row = 0; row < 4; row += static_cast<int>(hn::Lanes(d))) {
    const auto x = hn::LoadU(d, &parent[0].x + row);
    const auto y = hn::LoadU(d, &parent[1].x + row);
    const auto z = hn::LoadU(d, &parent[2].x + row);
    const auto origin = hn::LoadU(d, &parent[3].x + row);
    for (int column = 0; column < 4; ++column) {
      const Row* const local = column < 3 ? &bases[3 * column] : locals.position.data();
      auto sum = x * hn::Set(d, local[0].lanes[lane]);
      sum = hn::MulAdd(y, hn::Set(d, local[1].lanes[lane]), sum);
      sum = hn::MulAdd(z, hn::Set(d, local[2].lanes[lane]), sum);
      hn::StoreU(column < 3 ? sum : sum + origin, d, &out[column].x + row);
    }
  }
}

void LocalTransformsKernel(const BlendPlan& plan, int group, NodeGroup& out) {
  BlendGroup(plan, group, out);
}

void MorphWeightsKernel(const BlendPlan& plan, int group, Row& out) {
  BlendChannel<1>(plan, MorphChannel(plan.rig().skeleton.size(), group),
                  &plan.rig().baked->rest_morph_weights[group], &out);
  const std::vector<MorphOverride>& morphs = plan.controller().morphs;
  for (auto each = std::ranges::lower_bound(morphs, group * kGroupSize, {}, &MorphOverride::morph);
       each != morphs.end() && each->morph / kGroupSize == group; ++each) {
    float& weight = out.lanes[each->morph % kGroupSize];
    weight = static_cast<float>(Overridden(double{weight}, each->weight, plan.time()));
  }
}

HWY_INLINE void PoseMatrices(const BlendPlan& plan, std::span<glm::mat4> matrices) {
  const glm::mat4 identity(1);
  const int* const parents = plan.rig().skeleton.parents.data();
  const int size = static_cast<int>(matrices.size());
  for (int first = 0; first < size; first += kGroupSize) {
    NodeGroup locals;
    Bases bases;
    LocalTransformsKernel(plan, first / kGroupSize, locals);
    ComputeBases(locals, bases);
    for (int node = first; node < std::min(first + kGroupSize, size); ++node) {
      Concatenate(parents[node] == kNone ? identity : matrices[parents[node]], locals, bases,
                  node - first, matrices[node]);
    }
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
  for (const PoseJob& job : jobs) {
    const BlendPlan plan(*job.rig, *job.controller, job.time);
    PoseMatrices(plan, job.matrices);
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
  HWY_DYNAMIC_DISPATCH(LocalTransformsKernel)(plan, group, locals);
  return locals;
}

Row MorphWeightsOf(const BlendPlan& plan, int group) {
  Row weights;
  HWY_DYNAMIC_DISPATCH(MorphWeightsKernel)(plan, group, weights);
  return weights;
}

}  // namespace orrery
#endif
