#include "sim/anim/travel.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

namespace orrery {
namespace {

// The nodes that carry the travel, once each. Nearly every model has only one.
absl::InlinedVector<int, 2> TravelRootsOf(const BlendPlan& plan) {
  absl::InlinedVector<int, 2> roots;
  for (const BlendPlan::Step& step : plan.steps()) {
    if (!step.layer->plays_in_place()) continue;
    for (const BlendPlan::Source& source : step.sources()) {
      const int root = plan.rig().clips[source.index].motion.root;
      if (root != kNone && std::ranges::count(roots, root) == 0) roots.push_back(root);
    }
  }
  return roots;
}

// The travel is part of the root's position, so layers and overrides mix it as they mix that.
glm::vec3 TravelAtRoot(const BlendPlan& plan, int root) {
  const int channel = NodeChannel(root / kGroupSize, Track::Property::kPosition);
  const uint32_t lane = 1U << (root % kGroupSize);
  glm::vec3 travel(0);
  for (const BlendPlan::Step& step : plan.steps()) {
    const Layer& layer = *step.layer;
    if (!layer.mask->empty() && (plan.MaskedLanes(layer, channel) & lane) == 0) continue;
    glm::vec3 sum(0);
    float left_over = 1;
    for (const BlendPlan::Source& source : step.sources()) {
      if ((source.clip->channels[channel].lanes & lane) == 0) continue;
      const float weight = step.weight * source.share;
      if (!layer.additive) left_over -= weight;
      const Clip& clip = plan.rig().clips[source.index];
      if (layer.plays_in_place() && clip.motion.root == root && !source.is_pose) {
        sum += glm::vec3(clip.motion.displacement * (weight * source.time / clip.duration));
      }
    }
    travel = sum + travel * left_over;
  }

  const std::vector<NodeOverride>& nodes = *plan.controller().nodes;
  const auto own = std::ranges::lower_bound(nodes, root, {}, &NodeOverride::node);
  if (own == nodes.end() || own->node != root || !own->position) return travel;
  const auto progress = static_cast<float>(own->position->fade.ProgressAt(plan.time()));
  return own->position->releasing ? travel * progress : glm::vec3(0);
}

}  // namespace

glm::vec3 TravelOf(const BlendPlan& plan, int node) {
  glm::vec3 travel(0);
  for (const int root : TravelRootsOf(plan)) {
    if (plan.rig().baked->IsInSubtree(node, root)) travel += TravelAtRoot(plan, root);
  }
  return travel;
}

void RemoveTravel(const BlendPlan& plan, std::span<glm::mat4> matrices) {
  for (const int root : TravelRootsOf(plan)) {
    const glm::vec4 travel(TravelAtRoot(plan, root), 0);
    const int end = plan.rig().baked->subtree_ends[root];
    for (int node = root; node < end; ++node) matrices[node][3] -= travel;
  }
}

}  // namespace orrery
