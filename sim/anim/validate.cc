#include <cmath>
#include <functional>

#include "sim/anim/patching.h"
#include "sim/base/error.h"
#include "sim/model/bounds/reach.h"

namespace orrery {
namespace {

// Edits can take a controller's numbers beyond those of any one request, but never this far.
constexpr double kLargest = 1e18;
constexpr double kLargestScaleProduct = 1e24;
constexpr double kSlowestRamp = 1e-60;  // The times of markers divide by a ramp's rates.

bool IsValid(double number) { return std::abs(number) <= kLargest; }
bool IsValid(const glm::vec3& v) { return IsValid(v.x) && IsValid(v.y) && IsValid(v.z); }
bool IsShare(double number) { return number >= 0 && number <= 1.001; }
bool IsOne(double number) { return std::abs(number - 1) < 1e-3; }

bool IsValid(const Fade& fade) {
  return IsValid(fade.start_time) && IsValid(fade.seconds) && fade.seconds >= 0;
}

bool IsValid(const Turn& turn) {
  return IsOne(glm::length(turn.base)) && IsOne(glm::length(turn.axis)) && IsValid(turn.degrees);
}

template <typename T>
bool IsValid(const Tween<T>& tween) {
  return IsValid(tween.from) && IsValid(tween.to) && IsValid(tween.fade);
}

bool IsValid(const Playback& playback, const Rig& rig) {
  return playback.clip >= kNone && playback.clip < std::ssize(rig.clips) &&
         IsValid(playback.start_time) && IsValid(playback.start_phase) &&
         std::abs(playback.speed) <= kMaxSpeed && IsShare(playback.start_share) &&
         playback.loop <= LoopMode::kPingPong;
}

// Whether the keys of `items` rise, within [0, count).
template <typename Items, typename Key>
bool Rise(const Items& items, Key key, size_t count) {
  return items.empty() ||
         (std::ranges::adjacent_find(items, std::greater_equal(), key) == items.end() &&
          int{std::invoke(key, items.front())} >= 0 &&
          static_cast<size_t>(std::invoke(key, items.back())) < count);
}

// Each FaultOf says what is wrong, or gives null.
const char* FaultOf(const Blend& blend, const Rig& rig) {
  const auto is_valid = [&](const Blend::Point& point) {
    return point.clip >= 0 && point.clip < std::ssize(rig.clips) && IsValid(point.position) &&
           point.cycles >= 0 && point.offset >= 0 && point.offset <= 1 &&
           (!blend.gait || point.position >= 0);
  };
  if (blend.points.empty() || blend.points.size() > kMaxBlendPoints ||
      !std::ranges::all_of(blend.points, is_valid) ||
      std::ranges::adjacent_find(blend.points, std::greater_equal(), &Blend::Point::position) !=
          blend.points.end()) {
    return "its blend needs from 1 to 16 valid points, at rising positions";
  }
  const bool ramps = blend.ramp_seconds > 0;
  if (!IsValid(blend.parameter) || blend.parameter.releasing || !IsValid(blend.phase) ||
      !IsValid(blend.start) || !IsValid(blend.rate) || !IsValid(blend.start_rate) ||
      !IsValid(blend.ramp_seconds) || blend.ramp_seconds < 0 ||
      (ramps && (blend.rate < kSlowestRamp || blend.start_rate < kSlowestRamp))) {
    return "its blend's parameter, phase or rate is out of range";
  }
  if (blend.gait && !(IsValid(blend.gait->speed) && IsValid(blend.gait->transition_seconds) &&
                      blend.gait->transition_seconds >= 0)) {
    return "its gait's speed or transition is out of range";
  }
  return nullptr;
}

bool IsAngle(double degrees) { return degrees >= 0 && degrees <= 180; }

bool IsValid(const Constraint::Aim& aim) {
  const ConstraintTarget& target = aim.target;
  return IsShare(aim.start_share) && IsValid(glm::vec3(target.position)) &&
         target.entity.size() <= kMaxTargetNameBytes && target.node.size() <= kMaxTargetNameBytes &&
         (target.entity.empty() ? target.node.empty() : !target.model_space);
}

const char* FaultOf(const Constraint& constraint, const Rig& rig) {
  if (constraint.kind > Constraint::Kind::kTwoBoneIk) return "its kind is unknown";
  if (const char* const fault = FaultOfChain(constraint, rig)) return fault;
  double shares = 0;
  for (const Constraint::Aim& aim : constraint.aims) {
    if (!IsValid(aim)) return "a target or its share is out of range";
    shares += aim.start_share;
  }
  if (constraint.aims.size() > kMaxAims || !IsOne(shares)) {
    return "it needs from 1 to 4 aims, whose start shares sum to 1";
  }
  if (!IsValid(constraint.fade) || !IsValid(constraint.weight.fade) ||
      !IsShare(constraint.weight.from) || !IsShare(constraint.weight.to) ||
      (constraint.weight.releasing && constraint.weight.to != 0)) {
    return "its fade or weight is out of range";
  }
  const bool has_no_pole =
      constraint.kind == Constraint::Kind::kTwoBoneIk && constraint.axis == glm::vec3(0);
  if (!has_no_pole && !IsOne(glm::length(constraint.axis))) return "its axis is not of length 1";
  if (!IsAngle(constraint.max_degrees) || !IsAngle(constraint.min_bend_degrees) ||
      !IsAngle(constraint.max_bend_degrees) ||
      constraint.min_bend_degrees > constraint.max_bend_degrees) {
    return "a limit is out of range";
  }
  return nullptr;
}

absl::Status ValidateConstraints(const std::vector<Constraint>& constraints, const Rig& rig) {
  if (constraints.size() > kMaxConstraints) {
    return InvalidArgument("INVALID_CONTROLLER", "it has %d constraints, and the most is %d",
                           constraints.size(), kMaxConstraints);
  }
  for (size_t i = 0; i < constraints.size(); ++i) {
    const char* fault = FaultOf(constraints[i], rig);
    if (fault == nullptr && i > 0 &&
        ConstraintOrder(constraints[i - 1]) >= ConstraintOrder(constraints[i])) {
      fault = "it is repeated, or not in the skeleton's order";
    }
    if (fault != nullptr) {
      return InvalidArgument("INVALID_CONTROLLER", "constraint %d: %s", i, fault);
    }
  }
  return absl::OkStatus();
}

const char* FaultOf(const Layer& layer, const Rig& rig) {
  if (layer.clips.empty() || layer.clips.size() > kMaxLayerClips) {
    return "it needs one playing clip, and at most three fading";
  }
  double sum = 0;
  for (const Playback& playback : layer.clips) {
    if (!IsValid(playback, rig)) return "a clip's time, speed, share or loop is out of range";
    sum += playback.start_share;
  }
  if (!IsOne(sum)) return "the start shares of its clips do not sum to 1";
  if (layer.one_shot && (layer.clips.size() < 2 || layer.clips.back().clip == kNone)) {
    return "a one-shot needs a clip to play, and a fading one to go back to";
  }
  if (!IsValid(layer.fade) || !IsValid(layer.weight->fade) || !IsShare(layer.weight->from) ||
      !IsShare(layer.weight->to) || layer.weight->releasing) {
    return "its fade or weight is out of range";
  }
  if (layer.mask->size() > kMaxMaskNodes ||
      !Rise(*layer.mask, std::identity(), rig.skeleton.size())) {
    return "its mask is too long, repeats a node, or is not in the skeleton's order";
  }
  if (layer.root_motion > RootMotion::kMovesEntity) return "its root motion is unknown";
  if (!layer.blend) return nullptr;
  const Playback& clock = layer.clips[layer.lasting()];
  if (clock.clip != kNone || clock.loop != LoopMode::kRepeat) {
    return "the playback that its blend takes the place of must repeat, and have no clip";
  }
  return FaultOf(*layer.blend, rig);
}

}  // namespace

const char* FaultOfChain(const Constraint& constraint, const Rig& rig) {
  const auto& nodes = constraint.nodes;
  if (constraint.kind == Constraint::Kind::kTwoBoneIk) {
    if (nodes.size() != 3) return "a limb has three nodes, or is given by its last one alone";
  } else if (nodes.empty() || nodes.size() > kMaxChainNodes) {
    return "a chain has from 1 to 8 nodes";
  }
  if (!Rise(nodes, std::identity(), rig.skeleton.size()) ||
      std::ranges::adjacent_find(nodes, [&](int above, int below) {
        return !rig.baked->IsInSubtree(below, above);
      }) != nodes.end()) {
    return "each node must be a descendant of the one before it";
  }
  return nullptr;
}

absl::Status CheckScaleProducts(const Controller& controller, const Rig& rig) {
  absl::InlinedVector<double, 128> products;
  auto next = controller.nodes->begin();
  for (int node = 0; node < rig.skeleton.size(); ++node) {
    double scale = LargestScale(rig.baked->node_ranges[node].scales);
    if (next != controller.nodes->end() && next->node == node) {
      if (const auto& tween = next->scale) {
        scale = std::max<double>(
            scale, MaxComponent(glm::max(glm::abs(tween->from), glm::abs(tween->to))));
      }
      ++next;
    }
    const int parent = rig.skeleton.parents[node];
    products.push_back(scale * (parent == kNone ? 1 : products[parent]));
    if (products.back() > kLargestScaleProduct) {
      return InvalidArgument("INVALID_OVERRIDE",
                             "scale: those down to node %s multiply to over %g; use smaller ones",
                             Quoted(rig.skeleton.names[node]), kLargestScaleProduct);
    }
  }
  return absl::OkStatus();
}

absl::Status Validate(const Controller& controller, const Rig& rig) {
  if (!Rise(controller.layers, &Layer::index, kMaxLayers) ||
      !Rise(*controller.nodes, &NodeOverride::node, rig.skeleton.size()) ||
      !Rise(*controller.morphs, &MorphOverride::morph, rig.skeleton.morph_names.size())) {
    return InvalidArgument("INVALID_CONTROLLER",
                           "layers, nodes and morphs must each exist, and come once and in order");
  }
  for (const Layer& layer : controller.layers) {
    if (const char* const fault = FaultOf(layer, rig)) {
      return InvalidArgument("INVALID_CONTROLLER", "layer %d: %s", layer.index, fault);
    }
  }
  for (const NodeOverride& node : *controller.nodes) {
    if ((node.position && !IsValid(*node.position)) || (node.scale && !IsValid(*node.scale)) ||
        (node.rotation && !IsValid(*node.rotation))) {
      return InvalidArgument("INVALID_CONTROLLER",
                             "node %s: a number is out of range, or a rotation is not of length 1",
                             Quoted(rig.skeleton.names[node.node]));
    }
  }
  for (const MorphOverride& morph : *controller.morphs) {
    if (IsValid(morph.weight)) continue;
    return InvalidArgument("INVALID_CONTROLLER", "morph target %s: a number is out of range",
                           Quoted(rig.skeleton.morph_names[morph.morph]));
  }
  ORRERY_RETURN_IF_ERROR(ValidateConstraints(*controller.constraints, rig));
  return controller.nodes->empty() ? absl::OkStatus() : CheckScaleProducts(controller, rig);
}

}  // namespace orrery
