#include <optional>

#include "sim/anim/blend_rates.h"
#include "sim/anim/controller.h"
#include "sim/anim/patching.h"
#include "sim/model/baked.h"
#include "sim/model/naming.h"

namespace orrery {
namespace {

// By name only: a name that looks like an index is still a name.
std::optional<int> MatchNode(int node, const Rig& from, const Rig& to) {
  const auto found = to.baked->nodes_by_name.find(from.skeleton.names[node]);
  if (found == to.baked->nodes_by_name.end()) return std::nullopt;
  return found->second;
}

int MatchClip(int clip, const Rig& from, const Rig& to) {
  if (clip == kNone) return kNone;
  const auto found = std::ranges::find(to.clips, from.clips[clip].name, &Clip::name);
  return found == to.clips.end() ? kNone : static_cast<int>(found - to.clips.begin());
}

std::optional<int> MatchMorph(int morph, const Rig& from, const Rig& to) {
  const std::optional<int> node = MatchNode(NodeOfMorph(from.skeleton, morph), from, to);
  if (!node) return std::nullopt;
  return MorphNamed(to.skeleton, *node, from.skeleton.morph_names[morph]);
}

// A locomotion's speeds change in proportion to those that were measured.
std::vector<Blend::Point> ReboundPoints(const Blend& blend, const Rig& from, const Rig& to) {
  std::vector<Blend::Point> points;
  for (Blend::Point point : blend.points) {
    const double old_speed = from.clips[point.clip].motion.speed();
    point.clip = MatchClip(point.clip, from, to);
    if (point.clip == kNone) continue;
    const double new_speed = to.clips[point.clip].motion.speed();
    if (blend.gait && old_speed > 0 && new_speed > 0) point.position *= new_speed / old_speed;
    points.push_back(point);
  }
  std::ranges::stable_sort(points, {}, &Blend::Point::position);
  const auto repeats = std::ranges::unique(points, {}, &Blend::Point::position);
  points.erase(repeats.begin(), repeats.end());
  AlignCycles(points, blend.gait.has_value(), to);
  return points;
}

// A rate suits the lengths and strides of particular clips, so it is worked out again.
void RebindBlend(Layer& layer, const Rig& from, const Rig& to) {
  const std::vector<Blend::Point> points = ReboundPoints(*layer.blend, from, to);
  if (points.empty()) {
    layer.blend = {};
    return;
  }
  Blend& blend = layer.blend.Edit();
  blend.points = SharedArray<Blend::Point>(points);
  if (blend.gait) {
    const auto [parameter, rate] = GaitSettingFor(blend, blend.gait->speed, to);
    if (parameter != blend.parameter.to) blend.parameter = {parameter, parameter};
    blend.SetRate(rate);
  } else if (const double rate = NaturalRate(blend, blend.parameter.to, to); rate != blend.rate) {
    blend.SetRate(rate);
  }
}

std::optional<Constraint> ReboundConstraint(Constraint constraint, const Rig& from, const Rig& to) {
  // A look-at that faces the model's forward direction still does, also if the node's axes are new.
  const bool faces_forward = constraint.kind == Constraint::Kind::kLookAt &&
                             constraint.axis == RestForward(from.skeleton, constraint.nodes.back());
  for (int& node : constraint.nodes) {
    const std::optional<int> match = MatchNode(node, from, to);
    if (!match) return std::nullopt;
    node = *match;
  }
  if (FaultOfChain(constraint, to) != nullptr) return std::nullopt;
  if (faces_forward) constraint.axis = RestForward(to.skeleton, constraint.nodes.back());
  return constraint;
}

// None if nothing is left for it to do.
std::optional<Layer> ReboundLayer(Layer layer, const Rig& from, const Rig& to) {
  std::vector<int> mask;
  for (const int node : *layer.mask) {
    if (const std::optional<int> match = MatchNode(node, from, to)) mask.push_back(*match);
  }
  // An empty mask would mean the whole model.
  if (mask.empty() && !layer.mask->empty()) return std::nullopt;
  std::ranges::sort(mask);
  layer.mask = std::move(mask);

  for (Playback& playback : layer.clips) {
    playback.clip = static_cast<int16_t>(MatchClip(playback.clip, from, to));
  }
  if (layer.one_shot && layer.clips.back().clip == kNone) {
    layer.clips = {layer.clips[layer.clips.size() - 2]};
    layer.clips[0].start_share = 1;
    layer.fade = {};
    layer.one_shot = false;
  }
  if (layer.blend) RebindBlend(layer, from, to);
  const auto plays = [](const Playback& playback) { return playback.clip != kNone; };
  if (!layer.blend && std::ranges::none_of(layer.clips, plays)) return std::nullopt;
  return layer;
}

// A turn from rest stays one, also if the rest rotation is new.
void FollowRest(Tween<Turn>& tween, const glm::quat& old_rest, const glm::quat& new_rest) {
  if (tween.to.base != old_rest) return;
  if (tween.from.base == old_rest) tween.from.base = new_rest;
  tween.to.base = new_rest;
}

}  // namespace

Controller Rebound(const Controller& controller, const Rig& from, const Rig& to) {
  Controller result;
  std::vector<NodeOverride> nodes;
  std::vector<MorphOverride> morphs;
  for (const Layer& layer : controller.layers) {
    if (auto rebound = ReboundLayer(layer, from, to)) result.layers.push_back(*std::move(rebound));
  }
  for (NodeOverride node : *controller.nodes) {
    const std::optional<int> match = MatchNode(node.node, from, to);
    if (!match) continue;
    if (node.rotation) {
      FollowRest(*node.rotation, from.skeleton.rest[node.node].rotation,
                 to.skeleton.rest[*match].rotation);
    }
    node.node = *match;
    nodes.push_back(node);
  }
  for (const MorphOverride& morph : *controller.morphs) {
    if (const std::optional<int> match = MatchMorph(morph.morph, from, to)) {
      morphs.push_back({*match, morph.weight});
    }
  }
  std::vector<Constraint> constraints;
  for (const Constraint& constraint : *controller.constraints) {
    if (auto rebound = ReboundConstraint(constraint, from, to)) {
      constraints.push_back(*std::move(rebound));
    }
  }
  std::ranges::sort(constraints, {}, ConstraintOrder);
  result.constraints = std::move(constraints);
  std::ranges::sort(nodes, {}, &NodeOverride::node);
  std::ranges::sort(morphs, {}, &MorphOverride::morph);
  result.nodes = std::move(nodes);
  result.morphs = std::move(morphs);
  if (!CheckScaleProducts(result, to).ok()) result.nodes = {};
  return result;
}

}  // namespace orrery
