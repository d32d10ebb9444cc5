#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/anim/patching.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"

namespace orrery {
namespace {

constexpr double kLookDegrees = 80;
constexpr double kBendDegrees = 160;

using Chain = decltype(Constraint::nodes);

absl::StatusOr<Chain> FindChain(const std::vector<std::string>& names, const Rig& rig) {
  if (names.size() > kMaxChainNodes) {
    return InvalidArgument("INVALID_CONSTRAINT", "nodes has %d items, and the most is %d",
                           names.size(), kMaxChainNodes);
  }
  Chain chain;
  for (const std::string& name : names) {
    const absl::StatusOr<int> node = rig.FindNode(name);
    if (!node.ok()) return Within("nodes", node.status());
    chain.push_back(*node);
  }
  return chain;
}

bool NameHas(const Skeleton& skeleton, int node, const char* word) {
  return node != kNone && absl::StrContains(absl::AsciiStrToLower(skeleton.names[node]), word);
}

// Meshes and IK handles are often named after the joint too, but hang nearer to the root.
template <typename Predicate>
int DeepestNode(const Skeleton& skeleton, Predicate matches) {
  std::vector<int> depths(skeleton.size());
  int deepest = kNone;
  for (int node = 0; node < skeleton.size(); ++node) {
    if (skeleton.parents[node] != kNone) depths[node] = depths[skeleton.parents[node]] + 1;
    if ((deepest == kNone || depths[node] > depths[deepest]) && matches(node)) deepest = node;
  }
  return deepest;
}

// The chain of a look-at that names no nodes. It is empty if there is nothing to go by.
Chain UsualLookChain(const Controller& controller, const Rig& rig) {
  const std::vector<Constraint>& constraints = *controller.constraints;
  const auto first = std::ranges::find(constraints, Constraint::Kind::kLookAt, &Constraint::kind);
  if (first != constraints.end()) return first->nodes;

  const Skeleton& skeleton = rig.skeleton;
  int head = DeepestNode(skeleton, [&](int node) { return NameHas(skeleton, node, "head"); });
  // It may be the tip of the head, or something that the head wears. Above the neck, the word is
  // part of the whole model's name, as in "Bobblehead".
  for (int above = head; above != kNone; above = skeleton.parents[above]) {
    if (NameHas(skeleton, above, "neck") || NameHas(skeleton, above, "spine")) break;
    if (NameHas(skeleton, above, "head")) head = above;
  }
  if (head == kNone) {
    head = DeepestNode(skeleton, [&](int node) { return NameHas(skeleton, node, "neck"); });
  }
  if (head == kNone) return {};
  const int parent = skeleton.parents[head];
  return NameHas(skeleton, parent, "neck") ? Chain{parent, head} : Chain{head};
}

absl::Status CheckTarget(const ConstraintTarget& target) {
  ORRERY_RETURN_IF_ERROR(CheckVector("target.position", target.position));
  if (std::max(target.entity.size(), target.node.size()) > kMaxTargetNameBytes) {
    return InvalidArgument("INVALID_NAME", "a name in target has more than %d bytes",
                           kMaxTargetNameBytes);
  }
  if (target.entity.empty() && !target.node.empty()) {
    return InvalidArgument("INVALID_CONSTRAINT", "target.node needs a target.entity");
  }
  if (!target.entity.empty() && target.model_space) {
    return InvalidArgument("INVALID_CONSTRAINT", "target.modelSpace is for a point, not an entity");
  }
  return absl::OkStatus();
}

// Goes over to `target` from the present mix of targets, so that the pose does not jump.
void AimAt(Constraint& constraint, const ConstraintTarget& target, const Fade& fade, double now) {
  auto& aims = constraint.aims;
  if (!aims.empty() && aims.back().target == target && !aims.back().absent) return;
  for (size_t i = 0; i < aims.size(); ++i) {
    aims[i].start_share = fade.seconds > 0 ? static_cast<float>(constraint.ShareAt(i, now)) : 0;
  }
  const auto is_spent = [](const Constraint::Aim& aim) { return aim.start_share == 0; };
  aims.erase(std::remove_if(aims.begin(), aims.end(), is_spent), aims.end());
  if (aims.size() == kMaxAims) {
    auto* const lightest = std::ranges::min_element(aims, {}, &Constraint::Aim::start_share);
    const float kept = 1 - lightest->start_share;
    aims.erase(lightest);
    for (Constraint::Aim& aim : aims) aim.start_share /= kept;
  }
  constraint.fade = aims.empty() ? Fade() : fade;
  aims.push_back({.target = target, .start_share = aims.empty() ? 1.0F : 0.0F});
}

void FadeWeight(Constraint& constraint, double weight, bool releasing, const Fade& fade,
                double now) {
  if (weight == constraint.weight.to && releasing == constraint.weight.releasing) return;
  constraint.weight = {fade.seconds > 0 ? ValueAt(constraint.weight, now) : weight, weight, fade,
                       releasing};
}

absl::Status PatchSettings(const LookAtPatch& patch, Constraint& constraint) {
  if (patch.forward) {
    ORRERY_ASSIGN_OR_RETURN(constraint.axis, Normalized("forward", *patch.forward));
  }
  return absl::OkStatus();
}

absl::Status PatchSettings(const IkPatch& patch, Constraint& constraint) {
  if (patch.pole == glm::dvec3(0)) {
    constraint.axis = glm::vec3(0);
  } else if (patch.pole) {
    ORRERY_ASSIGN_OR_RETURN(constraint.axis, Normalized("pole", *patch.pole));
  }
  constraint.min_bend_degrees = patch.min_bend_degrees.value_or(constraint.min_bend_degrees);
  constraint.max_bend_degrees = patch.max_bend_degrees.value_or(constraint.max_bend_degrees);
  ORRERY_RETURN_IF_ERROR(CheckRange("maxBendDegrees", constraint.max_bend_degrees, 0, 180));
  return CheckRange("minBendDegrees", constraint.min_bend_degrees, 0, constraint.max_bend_degrees);
}

template <typename Patch>
absl::Status PatchConstraint(const Patch& patch, double now, Constraint& constraint) {
  const bool is_new = constraint.aims.empty();
  if (is_new && !patch.target) {
    return InvalidArgument("INVALID_CONSTRAINT", "a new constraint needs a target");
  }
  const Fade fade = FadeFrom(now, patch.fade_seconds);
  if (patch.target) {
    ORRERY_RETURN_IF_ERROR(CheckTarget(*patch.target));
    AimAt(constraint, *patch.target, fade, now);
  }
  const double kept_weight = is_new || constraint.weight.releasing ? 1 : constraint.weight.to;
  const double weight = patch.weight.value_or(kept_weight);
  ORRERY_RETURN_IF_ERROR(CheckRange("weight", weight, 0, 1));
  FadeWeight(constraint, weight, /*releasing=*/false, fade, now);
  constraint.max_degrees = patch.max_degrees.value_or(constraint.max_degrees);
  ORRERY_RETURN_IF_ERROR(CheckRange("maxDegrees", constraint.max_degrees, 0, 180));
  return PatchSettings(patch, constraint);
}

// The controller's constraint of the kind of `blank` that ends in the same node, or null.
const Constraint* FindConstraint(const std::vector<Constraint>& constraints,
                                 const Constraint& blank) {
  const auto found = std::ranges::find_if(constraints, [&](const Constraint& each) {
    return each.kind == blank.kind && each.nodes.back() == blank.nodes.back();
  });
  return found == constraints.end() ? nullptr : &*found;
}

// `blank` has the patch's nodes, and the settings of a new constraint.
template <typename Patch>
absl::Status ApplyToConstraint(const Patch& patch, Constraint blank, const Rig& rig, double now,
                               Controller& controller) {
  ORRERY_RETURN_IF_ERROR(CheckRange("fadeSeconds", patch.fade_seconds, 0));
  if (const char* const fault = FaultOfChain(blank, rig)) {
    return InvalidArgument("INVALID_CONSTRAINT", "nodes: %s", fault);
  }
  if (patch.release && (patch.target || patch.weight)) {
    return InvalidArgument("INVALID_CONSTRAINT", "release takes no target or weight");
  }
  const auto is_released = [&](const Constraint& each) {
    return each.weight.releasing && each.weight.fade.ProgressAt(now) == 1;
  };
  std::vector<Constraint> constraints = *controller.constraints;
  std::erase_if(constraints, is_released);
  const Constraint* const present = FindConstraint(constraints, blank);
  if (present == nullptr && patch.release) return absl::OkStatus();
  Constraint& constraint = present != nullptr ? constraints[present - constraints.data()]
                                              : constraints.emplace_back(blank);
  if (constraints.size() > kMaxConstraints) {
    return InvalidArgument("INVALID_CONSTRAINT",
                           "a controller has at most %d constraints; release one", kMaxConstraints);
  }
  if (patch.release) {
    FadeWeight(constraint, 0, /*releasing=*/true, FadeFrom(now, patch.fade_seconds), now);
  } else {
    constraint.nodes = std::move(blank.nodes);
    ORRERY_RETURN_IF_ERROR(PatchConstraint(patch, now, constraint));
  }
  std::erase_if(constraints, is_released);
  std::ranges::sort(constraints, {}, ConstraintOrder);
  controller.constraints = std::move(constraints);
  return absl::OkStatus();
}

}  // namespace

glm::vec3 RestForward(const Skeleton& skeleton, int node) {
  glm::dmat3 basis(1);
  for (; node != kNone; node = skeleton.parents[node]) {
    basis = glm::dmat3(glm::mat3(skeleton.rest[node].ToMatrix())) * basis;
  }
  const glm::dvec3 forward = glm::inverse(basis) * glm::dvec3(0, 0, 1);
  return std::isnormal(glm::length(forward)) ? glm::normalize(forward) : glm::dvec3(0, 0, 1);
}

absl::Status Apply(const LookAtPatch& patch, const Rig& rig, double now, Controller& controller) {
  Constraint blank{.kind = Constraint::Kind::kLookAt, .max_degrees = kLookDegrees};
  ORRERY_ASSIGN_OR_RETURN(blank.nodes, FindChain(patch.nodes, rig));
  if (blank.nodes.empty()) blank.nodes = UsualLookChain(controller, rig);
  if (blank.nodes.empty()) {
    if (patch.release) return absl::OkStatus();
    return InvalidArgument("INVALID_CONSTRAINT",
                           "the model has no node that is named as a head or a neck; give nodes");
  }
  blank.axis = RestForward(rig.skeleton, blank.nodes.back());
  return ApplyToConstraint(patch, std::move(blank), rig, now, controller);
}

absl::Status Apply(const IkPatch& patch, const Rig& rig, double now, Controller& controller) {
  Constraint blank{
      .kind = Constraint::Kind::kTwoBoneIk, .max_degrees = 180, .max_bend_degrees = kBendDegrees};
  ORRERY_ASSIGN_OR_RETURN(blank.nodes, FindChain(patch.nodes, rig));
  if (blank.nodes.size() == 1) {
    const int end = blank.nodes[0];
    const int middle = rig.skeleton.parents[end];
    if (middle == kNone || rig.skeleton.parents[middle] == kNone) {
      return InvalidArgument("INVALID_CONSTRAINT", "nodes: %s has no two bones above it",
                             Quoted(rig.skeleton.names[end]));
    }
    const Constraint* const present = FindConstraint(*controller.constraints, blank);
    blank.nodes =
        present != nullptr ? present->nodes : Chain{rig.skeleton.parents[middle], middle, end};
  }
  return ApplyToConstraint(patch, std::move(blank), rig, now, controller);
}

}  // namespace orrery
