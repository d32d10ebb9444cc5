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

// What is wrong with it, or null.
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
  return nullptr;
}

}  // namespace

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
  return controller.nodes->empty() ? absl::OkStatus() : CheckScaleProducts(controller, rig);
}

}  // namespace orrery
