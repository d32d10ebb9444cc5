#include <cmath>
#include <span>

#include "sim/anim/kernels.h"
#include "sim/anim/overrides.h"
#include "sim/anim/patching.h"
#include "sim/anim/travel.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/model/naming.h"

namespace orrery {
namespace {

template <typename T>
bool IsReleased(const Tween<T>& tween, double now) {
  return tween.releasing && tween.fade.ProgressAt(now) == 1;
}

template <typename T>
Tween<T> Glide(const T& present, const T& target, const Fade& fade) {
  return {fade.seconds > 0 ? present : target, target, fade};
}

template <typename T>
void Release(std::optional<Tween<T>>& tween, const T& present, const Fade& fade) {
  if (tween) tween = Tween<T>{present, present, fade, true};
}

// Drops the parts whose release is complete. Returns whether nothing is left.
bool Prune(NodeOverride& node, double now) {
  if (node.position && IsReleased(*node.position, now)) node.position.reset();
  if (node.rotation && IsReleased(*node.rotation, now)) node.rotation.reset();
  if (node.scale && IsReleased(*node.scale, now)) node.scale.reset();
  return !node.position && !node.rotation && !node.scale;
}

absl::Status CheckPatch(const NodePatch& patch) {
  ORRERY_RETURN_IF_ERROR(CheckRange("overSeconds", patch.over_seconds, 0));
  if (patch.position) ORRERY_RETURN_IF_ERROR(CheckVector("position", *patch.position));
  if (patch.degrees) ORRERY_RETURN_IF_ERROR(CheckRange("degrees", *patch.degrees));
  for (int axis = 0; patch.scale && axis < 3; ++axis) {
    ORRERY_RETURN_IF_ERROR(
        CheckRange("scale", (*patch.scale)[axis], -kMaxNodeScale, kMaxNodeScale));
  }
  const bool turns = patch.axis || patch.degrees;
  if (patch.release == (turns || patch.position || patch.rotation || patch.scale)) {
    return InvalidArgument(
        "INVALID_OVERRIDE",
        "give either release, or some of position, rotation, scale, and axis with degrees");
  }
  if (turns && patch.rotation) {
    return InvalidArgument("INVALID_OVERRIDE", "give rotation, or axis with degrees, but not both");
  }
  return absl::OkStatus();
}

// `present` as a turn about the axis of `target`, so that a glide changes mainly the angle.
Turn RestateAsTurn(const glm::quat& present, const Turn& target) {
  glm::quat from_base = glm::conjugate(target.base) * present;
  if (from_base.w < 0) from_base = -from_base;
  const float along = glm::dot(glm::vec3(from_base.x, from_base.y, from_base.z), target.axis);
  const float radians = 2 * std::atan2(along, from_base.w);
  return {glm::normalize(present * glm::angleAxis(-radians, target.axis)), target.axis,
          glm::degrees(radians)};
}

absl::Status PatchRotation(const NodePatch& patch, const glm::quat& rest, const glm::quat& present,
                           const Fade& fade, std::optional<Tween<Turn>>& tween) {
  if (patch.rotation) {
    ORRERY_ASSIGN_OR_RETURN(const glm::dquat rotation, Normalized("rotation", *patch.rotation));
    tween = Glide(Turn{present}, Turn{rotation}, fade);
    return absl::OkStatus();
  }
  if (!patch.axis && !patch.degrees) return absl::OkStatus();

  const bool is_turned = tween && !tween->releasing && tween->to.base == rest;
  if (!patch.axis && !is_turned) {
    return InvalidArgument("INVALID_OVERRIDE", R"(degrees needs an axis, such as {"y": 1})");
  }
  Turn target = is_turned ? tween->to : Turn{rest};
  if (patch.axis) {
    ORRERY_ASSIGN_OR_RETURN(target.axis, Normalized("axis", *patch.axis));
  }
  target.degrees = static_cast<float>(patch.degrees.value_or(target.degrees));
  if (fade.seconds == 0) {
    tween = {target, target};
  } else if (is_turned && tween->to.axis == target.axis) {
    tween = {TurnAt(*tween, fade.start_time), target, fade};
  } else {
    tween = {RestateAsTurn(present, target), target, fade};
  }
  return absl::OkStatus();
}

// As it shows, so without the travel of clips that play in place.
NodeTransform PresentLocalTransform(const Rig& rig, const Controller& controller, double now,
                                    int node) {
  const BlendPlan plan(rig, controller, now);
  NodeTransform local = LocalTransformsOf(plan, node / kGroupSize).Get(node % kGroupSize);
  if (!plan.removes_travel()) return local;
  glm::vec3 travel = TravelOf(plan, node);
  if (const int parent = rig.skeleton.parents[node]; parent != kNone) {
    const glm::mat3 basis(PoseNodeUnconstrained(rig, controller, now, parent));
    if (!std::isnormal(glm::determinant(basis))) return local;
    travel = glm::inverse(basis) * (travel - TravelOf(plan, parent));
  }
  local.position -= travel;
  return local;
}

absl::Status PatchNode(const NodePatch& patch, const Rig& rig, double now,
                       const Controller& controller, NodeOverride& node) {
  const Fade fade = FadeFrom(now, patch.over_seconds);
  // Only a glide has to know where the node is.
  const NodeTransform present =
      fade.seconds > 0 ? PresentLocalTransform(rig, controller, now, node.node) : NodeTransform();
  if (patch.release) {
    Release(node.position, present.position, fade);
    Release(node.rotation, Turn{present.rotation}, fade);
    Release(node.scale, present.scale, fade);
    return absl::OkStatus();
  }
  if (patch.position) node.position = Glide<glm::vec3>(present.position, *patch.position, fade);
  if (patch.scale) node.scale = Glide<glm::vec3>(present.scale, *patch.scale, fade);
  return PatchRotation(patch, rig.skeleton.rest[node.node].rotation, present.rotation, fade,
                       node.rotation);
}

// Puts `item` into a list that is sorted by `key`, or removes the one with its key.
template <typename Item>
void Store(std::vector<Item>& items, int Item::* key, const Item& item, bool remove) {
  const auto place = std::ranges::lower_bound(items, item.*key, {}, key);
  const bool exists = place != items.end() && (*place).*key == item.*key;
  if (remove) {
    if (exists) items.erase(place);
  } else if (exists) {
    *place = item;
  } else {
    items.insert(place, item);
  }
}

// The morph weights that a patch means: those of its name, or else of its index.
absl::StatusOr<std::vector<int>> FindMorphs(const MorphPatch& patch, const Rig& rig) {
  const std::vector<std::string>& names = rig.skeleton.morph_names;
  std::span<const MorphRange> ranges = rig.skeleton.morph_ranges;
  MorphRange searched{0, static_cast<int>(names.size())};
  if (!patch.node.empty()) {
    const absl::StatusOr<int> node = rig.FindNode(patch.node);
    if (!node.ok()) return Within("node", node.status());
    ranges = ranges.subspan(*node, 1);
    searched = ranges[0];
  }
  std::vector<int> morphs;
  for (int morph = searched.first; morph < searched.first + searched.count; ++morph) {
    if (names[morph] == patch.target) morphs.push_back(morph);
  }
  if (!morphs.empty()) return morphs;
  for (const MorphRange& range : ranges) {
    if (const auto index = ParseIndex(patch.target, range.count)) {
      morphs.push_back(range.first + *index);
    }
  }
  if (!morphs.empty()) return morphs;
  return NotFound(
      "MORPH_TARGET_NOT_FOUND", "target: the %s has no morph target %s; %s",
      patch.node.empty() ? "model" : "node", Quoted(patch.target),
      ListNames(searched.count, [&](int i) { return Quoted(names[searched.first + i]); }));
}

}  // namespace

absl::Status Apply(const NodePatch& patch, const Rig& rig, double now, Controller& controller) {
  const absl::StatusOr<int> index = rig.FindNode(patch.node);
  if (!index.ok()) return Within("node", index.status());
  ORRERY_RETURN_IF_ERROR(CheckPatch(patch));

  std::vector<NodeOverride>& nodes = controller.nodes.Edit();
  const auto place = std::ranges::lower_bound(nodes, *index, {}, &NodeOverride::node);
  const bool exists = place != nodes.end() && place->node == *index;
  const NodeOverride before = exists ? *place : NodeOverride{.node = *index};
  NodeOverride node = before;
  Prune(node, now);
  ORRERY_RETURN_IF_ERROR(PatchNode(patch, rig, now, controller, node));
  Store(nodes, &NodeOverride::node, node, Prune(node, now));

  if (!patch.scale) return absl::OkStatus();
  const absl::Status status = CheckScaleProducts(controller, rig);
  if (!status.ok()) Store(nodes, &NodeOverride::node, before, !exists);
  return status;
}

absl::Status Apply(const MorphPatch& patch, const Rig& rig, double now, Controller& controller) {
  ORRERY_ASSIGN_OR_RETURN(const std::vector<int> morphs, FindMorphs(patch, rig));
  ORRERY_RETURN_IF_ERROR(CheckRange("overSeconds", patch.over_seconds, 0));
  ORRERY_RETURN_IF_ERROR(
      CheckRange("weight", patch.weight.value_or(0), -kMaxMorphWeight, kMaxMorphWeight));
  if (patch.release == patch.weight.has_value()) {
    return InvalidArgument("INVALID_OVERRIDE", "give either weight or release");
  }

  const Fade fade = FadeFrom(now, patch.over_seconds);
  const BlendPlan plan(rig, controller, now);
  for (const int morph : morphs) {
    const double present = MorphWeightsOf(plan, morph / kGroupSize).lanes[morph % kGroupSize];
    if (patch.weight) {
      Store(controller.morphs.Edit(), &MorphOverride::morph,
            {morph, Glide(present, *patch.weight, fade)}, false);
    } else if (std::ranges::binary_search(*controller.morphs, morph, {}, &MorphOverride::morph)) {
      Store(controller.morphs.Edit(), &MorphOverride::morph,
            {morph, {present, present, fade, true}}, fade.seconds == 0);
    }
  }
  return absl::OkStatus();
}

}  // namespace orrery
