#include "sim/anim/kernels.h"

#include <hwy/cache_control.h>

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

// Each stage runs over this many groups before the next begins. They stay in the first-level cache,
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

  const std::vector<NodeOverride>& nodes = plan.controller().nodes;
  const int first = first_group * kGroupSize;
  for (auto each = std::ranges::lower_bound(nodes, first, {}, &NodeOverride::node);
       each != nodes.end() && each->node < first + std::ssize(out) * kGroupSize; ++each) {
    NodeGroup& group = out[(each->node - first) / kGroupSize];
    const int lane = each->node % kGroupSize;
    group.Set(lane, Overridden(group.Get(lane), *each, plan.time()));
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
                            size_t lane, glm::mat4& out) {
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

void MorphWeightsKernel(const BlendPlan& plan, int group, Row& out) {
  const Row& rest = plan.rig().baked->rest_morph_weights[group];
  out = rest;
  ApplyLayers(plan,
              MorphGroupChannel{MorphChannel(plan.rig().skeleton.size(), group), &rest, &out});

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
  std::array<NodeGroup, kGroupsPerPass> locals;
  std::array<Bases, kGroupsPerPass> bases;
  for (size_t first = 0; first < matrices.size(); first += kGroupsPerPass * kGroupSize) {
    const size_t count = std::min<size_t>(kGroupsPerPass * kGroupSize, matrices.size() - first);
    const size_t groups = GroupsOf(count);
    // A crowd's matrices outgrow the caches. These arrive while the clips are sampled.
    for (size_t i = 0; i < count; ++i) hwy::Prefetch(&matrices[first + i]);

    LocalTransformsKernel(plan, static_cast<int>(first / kGroupSize), {locals.data(), groups});
    for (size_t group = 0; group < groups; ++group) ComputeBases(locals[group], bases[group]);
    for (size_t i = 0; i < count; ++i) {
      const int parent = parents[first + i];
      Concatenate(parent == kNone ? identity : matrices[parent], locals[i / kGroupSize],
                  bases[i / kGroupSize], i % kGroupSize, matrices[first + i]);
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
