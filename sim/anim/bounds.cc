#include "sim/anim/controller.h"
#include "sim/model/bounds/reach.h"

namespace orrery {
namespace {

// Keeps a spatial index finite, whatever the overrides.
constexpr double kLargestRadius = 1e12;

template <typename T>
void Widen(Box& box, const std::optional<Tween<T>>& tween) {
  if (!tween) return;
  box.Include(glm::dvec3(tween->from));
  box.Include(glm::dvec3(tween->to));
}

// An additive layer adds at most the difference between two values of the range.
Box WithDifferences(const Box& box, int layers) {
  const glm::dvec3 margin = box.size() * static_cast<double>(layers);
  return {box.min - margin, box.max + margin};
}

// How much farther morphs can move a vertex than the clips do.
double MorphMargin(const Rig& rig, const Controller& controller, int additive_layers) {
  const std::vector<MorphWeightRange>& ranges = rig.baked->morph_weight_ranges;
  double margin = 0;
  for (size_t morph = 0; additive_layers > 0 && morph < ranges.size(); ++morph) {
    margin += rig.morph_reaches[morph] * additive_layers * (ranges[morph].high - ranges[morph].low);
  }
  for (const MorphOverride& morph : *controller.morphs) {
    const auto [low, high] = std::minmax(morph.weight.from, morph.weight.to);
    const MorphWeightRange& range = ranges[morph.morph];
    margin += rig.morph_reaches[morph.morph] * std::max({0.0, range.low - low, high - range.high});
  }
  return margin;
}

int CountAdditiveLayers(const Controller& controller) {
  return static_cast<int>(std::ranges::count(controller.layers, true, &Layer::additive));
}

// Calls `visit` with the displacement of each clip whose travel the layer takes out of the pose.
template <typename Visit>
void ForEachRemovedTravel(const Layer& layer, const Rig& rig, Visit visit) {
  if (!layer.plays_in_place()) return;
  const auto visit_clip = [&](int clip) {
    if (clip != kNone && rig.clips[clip].motion.travels()) {
      visit(rig.clips[clip].motion.displacement);
    }
  };
  for (const Playback& playback : layer.clips) visit_clip(playback.clip);
  for (const Blend::Point& point : layer.blend->points) visit_clip(point.clip);
}

// The bounds of the pose before any travel is taken out.
Sphere BoundsWithTravel(const Rig& rig, const Controller& controller) {
  const int additive_layers = CountAdditiveLayers(controller);
  if (additive_layers == 0 && controller.nodes->empty() && controller.morphs->empty() &&
      controller.constraints->empty()) {
    return rig.sphere;
  }

  const BakedSkeleton& baked = *rig.baked;
  absl::InlinedVector<NodeRange, 64> ranges(baked.node_ranges.begin(), baked.node_ranges.end());
  for (size_t node = 0; additive_layers > 0 && node < ranges.size(); ++node) {
    ranges[node].positions = WithDifferences(ranges[node].positions, additive_layers);
    ranges[node].scales = WithDifferences(ranges[node].scales, additive_layers);
  }
  double morph_margin = MorphMargin(rig, controller, additive_layers);
  for (const NodeOverride& node : *controller.nodes) {
    NodeRange& range = ranges[node.node];
    const double scale_before = LargestScale(range.scales);
    range.animated = true;
    Widen(range.positions, node.position);
    Widen(range.scales, node.scale);
    if (morph_margin > 0 && scale_before > 0) {
      morph_margin *= LargestScale(range.scales) / scale_before;
    }
  }
  for (const Constraint& constraint : *controller.constraints) {
    ranges[constraint.nodes.front()].animated = true;
  }

  // Above the topmost node that moves, all is at rest. Below it, only lengths are certain.
  Sphere sphere = rig.sphere;
  auto next = controller.nodes->begin();
  for (int top = 0; top < rig.skeleton.size();) {
    if (!ranges[top].animated) {
      ++top;
      continue;
    }
    const int end = baked.subtree_ends[top];
    bool differs = additive_layers > 0;
    for (; next != controller.nodes->end() && next->node < end; ++next) differs = true;
    for (const Constraint& constraint : *controller.constraints) {
      differs |= baked.IsInSubtree(constraint.nodes.front(), top);
    }
    if (const auto reach = differs ? ReachOf(rig, ranges, top) : std::nullopt) {
      sphere = Enclosing(sphere, *reach);
    }
    top = end;
  }
  sphere.radius += morph_margin;
  return sphere.radius <= kLargestRadius ? sphere : Sphere{rig.sphere.center, kLargestRadius};
}

}  // namespace

double ReachOfNode(const Rig& rig, const Controller& controller, int node) {
  constexpr double kFloatMargin = 1.001;  // Poses are computed in floats.
  const int additive_layers = CountAdditiveLayers(controller);
  double reach = 0;
  for (; node != kNone; node = rig.skeleton.parents[node]) {
    Box positions = WithDifferences(rig.baked->node_ranges[node].positions, additive_layers);
    Box scales = WithDifferences(rig.baked->node_ranges[node].scales, additive_layers);
    const auto own = std::ranges::lower_bound(*controller.nodes, node, {}, &NodeOverride::node);
    if (own != controller.nodes->end() && own->node == node) {
      Widen(positions, own->position);
      Widen(scales, own->scale);
    }
    const double bone = glm::length(glm::max(-positions.min, positions.max));
    reach = std::min(bone + LargestScale(scales) * reach, 1e100);
  }
  for (const Layer& layer : controller.layers) {
    const double beneath = reach;
    ForEachRemovedTravel(layer, rig, [&](const glm::dvec3& displacement) {
      reach = std::max(reach, beneath + glm::length(displacement));
    });
  }
  return reach * kFloatMargin;
}

Sphere BoundsOf(const Rig& rig, const Controller& controller) {
  Sphere sphere = BoundsWithTravel(rig, controller);
  for (const Layer& layer : controller.layers) {
    const Sphere beneath = sphere;
    ForEachRemovedTravel(layer, rig, [&](const glm::dvec3& displacement) {
      sphere = Enclosing(sphere, {beneath.center - displacement, beneath.radius});
    });
  }
  return sphere;
}

}  // namespace orrery
