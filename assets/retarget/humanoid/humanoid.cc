#include "assets/retarget/humanoid/humanoid.h"

#include <algorithm>
#include <utility>

#include "assets/retarget/humanoid/geometry.h"
#include "assets/retarget/humanoid/joint_tree.h"
#include "assets/retarget/humanoid/limbs.h"
#include "assets/retarget/humanoid/neutral_pose.h"
#include "assets/retarget/humanoid/trunk.h"

namespace orrery::assets::retarget {
namespace {

// A model with more nodes is a scene, and GetModel should not spend long on it.
constexpr int kMaxHumanoidNodes = 8192;

// The main directions of a figure whose limbs are known.
struct Build {
  Build(const JointTree& tree, const RoleNodes& roles) {
    const glm::dvec3 pelvis = MiddleOf(tree, roles, kUpperLeg);
    trunk = MiddleOf(tree, roles, kUpperArm) - pelvis;
    left = DirectionOf(tree.At(roles.at(kLeft, kUpperLeg)) - pelvis);
    for (const BodySide side : kBodySides) {
      const auto end_of = [&](int upper) {
        const int last = roles.LastOfLimb(side, upper);
        return (last == roles.at(side, upper + 2) ? tree.At(last) : tree.TipOf(last)) - pelvis;
      };
      hands[side] = end_of(kUpperArm);
      feet[side] = end_of(kUpperLeg);
    }
    up = DirectionOf(-(feet[kLeft] + feet[kRight]));
    leg_length = glm::length(feet[kLeft] + feet[kRight]) / 2;
  }

  // The trunk lies across the legs, and the hands reach the floor.
  bool IsOnAllFours() const {
    return glm::dot(DirectionOf(trunk), up) < 0.6 &&
           glm::dot(hands[kLeft] + hands[kRight], up) / 2 < -0.5 * leg_length;
  }

  // From 0 to 2: it does not stand, it stands, or it stands with one side mirroring the other.
  int Plainness() const {
    if (!(glm::dot(DirectionOf(trunk), up) > 0.8 && std::abs(glm::dot(left, up)) < 0.3)) return 0;
    const auto is_mirrored = [&](const std::array<glm::dvec3, 2>& ends) {
      return glm::distance(glm::reflect(ends[kLeft], left), ends[kRight]) < 0.1 * leg_length;
    };
    return is_mirrored(hands) && is_mirrored(feet) ? 2 : 1;
  }

  glm::dvec3 trunk;
  glm::dvec3 left;
  glm::dvec3 up;
  double leg_length = 0;
  // From the middle of the pelvis.
  std::array<glm::dvec3, 2> hands;
  std::array<glm::dvec3, 2> feet;
};

bool HasWholeLimbs(const RoleNodes& roles) {
  return std::ranges::all_of(kBodySides, [&](BodySide side) {
    for (int role = kUpperArm; role <= kFoot; ++role) {
      if (roles.at(side, role) == kNone) return false;
    }
    return true;
  });
}

// A hand or a foot may hang from the root, as where it is the target of a limb's IK.
bool AreLimbs(const JointTree& tree, const RoleNodes& roles) {
  for (const BodySide side : kBodySides) {
    for (const int role : {kUpperArm, kUpperLeg}) {
      const int upper = roles.at(side, role);
      const int lower = roles.at(side, role + 1);
      const int end = roles.at(side, role + 2);
      if (upper == kNone || (lower != kNone && !tree.IsBeneath(lower, upper))) return false;
      if (end != kNone && tree.IsBeneath(lower != kNone ? lower : upper, end)) return false;
      for (const int other : {kUpperArm, kUpperLeg}) {
        if (tree.IsBeneath(roles.at(kLeft, other), upper) ||
            tree.IsBeneath(roles.at(kRight, other), upper)) {
          return false;
        }
      }
    }
  }
  return !Build(tree, roles).IsOnAllFours();
}

// The only child that continues a joint, if it has one.
int NextJoint(const JointTree& tree, int node) {
  if (node == kNone) return kNone;
  std::vector<int> branches = tree.BranchesOf(node);
  std::erase_if(branches, [&](int branch) { return tree.NameOf(branch).auxiliary; });
  return branches.size() == 1 ? branches.front() : kNone;
}

void FindFingers(const JointTree& tree, BodySide side, RoleNodes& roles) {
  const int hand = roles.at(side, kHand);
  for (int node = hand + 1; tree.IsBeneath(node, hand); ++node) {
    const JointName& name = tree.NameOf(node);
    if (!name.finger || name.auxiliary || tree.IsProp(node) || roles.RoleOf(node)) continue;
    for (int joint = 0, previous = hand; joint < kJointsPerFinger; ++joint) {
      int& place = roles.at(side, FingerRole(*name.finger, joint));
      if (place == kNone && tree.IsBeneath(node, previous)) place = node;
      if (place == kNone || place == node) break;
      previous = place;
    }
  }
}

void FindLesserJoints(const JointTree& tree, Humanoid& humanoid) {
  RoleNodes& roles = humanoid.roles;
  const auto fill = [&](int role, int node) {
    if (roles[role] == kNone && !roles.RoleOf(node)) roles[role] = node;
  };
  for (const BodySide side : kBodySides) {
    const int above_arm = tree.ParentOf(roles.at(side, kUpperArm));
    if (tree.IsBeneath(above_arm, roles[kHips]) && !tree.IsBeneath(roles[kHead], above_arm)) {
      fill(OnSide(side, kShoulder), above_arm);
    }
    int& shoulder = roles.at(side, kShoulder);
    if (tree.IsBeneath(shoulder, roles.at(side, kUpperArm)) ||
        tree.IsBeneath(roles[kHead], shoulder)) {
      shoulder = kNone;
    }
    for (const int lower : {kLowerArm, kLowerLeg}) {
      fill(OnSide(side, lower + 1), NextJoint(tree, roles.at(side, lower)));
    }
    if (!tree.IsBeneath(roles.at(side, kToes), roles.at(side, kFoot)))
      roles.at(side, kToes) = kNone;
    fill(OnSide(side, kToes), NextJoint(tree, roles.at(side, kFoot)));
    FindFingers(tree, side, roles);
  }
}

// Which way the feet point, in leg lengths.
glm::dvec3 ToeDirection(const JointTree& tree, const RoleNodes& roles, const Build& build) {
  glm::dvec3 sum(0);
  for (const BodySide side : kBodySides) {
    const int foot = roles.at(side, kFoot);
    if (foot == kNone) continue;
    const int toes = roles.at(side, kToes);
    sum += (toes != kNone ? tree.TipOf(toes) : tree.TipOf(foot)) - tree.At(foot);
  }
  return Across(sum, build.up) / (2 * build.leg_length);
}

// The feet tell left from right. They overrule names too, which a mirrored model has the wrong way
// round, but then only if they are clear.
void SettleSides(const JointTree& tree, bool named, Humanoid& humanoid) {
  const Build build(tree, humanoid.roles);
  const glm::dvec3 forward = glm::cross(build.left, build.up);
  double ahead = glm::dot(ToeDirection(tree, humanoid.roles, build), forward);
  if (named) {
    if (ahead < -0.08) humanoid.roles.SwapSides();
    return;
  }
  if (!(std::abs(ahead) > 0.02)) {
    // Models face +Z, or -Y where Z is up.
    const glm::dvec3 usual = ShortestArc({0, 1, 0}, NearestAxis(build.up)) * glm::dvec3(0, 0, 1);
    ahead = glm::dot(usual, forward);
    humanoid.facing_is_assumed = true;
  }
  if (ahead < 0) humanoid.roles.SwapSides();
}

std::optional<Humanoid> FromLimbs(const JointTree& tree, const RoleNodes& limbs) {
  Humanoid humanoid{.roles = limbs};
  if (!AreLimbs(tree, limbs) || !FindTrunk(tree, humanoid)) return std::nullopt;
  FindLesserJoints(tree, humanoid);
  return humanoid;
}

std::optional<Humanoid> FromShape(const JointTree& tree, const RoleNodes& given, int named_head) {
  std::optional<RoleNodes> limbs = FindLimbsByShape(tree);
  if (!limbs) return std::nullopt;
  (*limbs)[kHead] = named_head;
  std::optional<Humanoid> humanoid = FromLimbs(tree, *limbs);
  if (!humanoid) return std::nullopt;
  SettleSides(tree, /*named=*/false, *humanoid);
  if (given == RoleNodes()) return humanoid;

  // A given joint that was found on the other side settles the sides too.
  RoleNodes found = humanoid->roles;
  for (int role = kShoulder; role < kRoleCount; ++role) {
    const int found_as = found.RoleOf(given[role]).value_or(kHips);
    if (found_as >= kShoulder &&
        (found_as < OnSide(kRight, kShoulder)) != (role < OnSide(kRight, kShoulder))) {
      found.SwapSides();
    }
  }
  for (const int role : {kHips, kSpine, kChest, kUpperChest, kNeck}) found[role] = kNone;
  found.Overlay(given);
  return FromLimbs(tree, found);
}

std::optional<Humanoid> FindInPose(const JointTree& tree, const RoleNodes& given, bool by_shape) {
  const RoleNodes named = FindLimbsByName(tree, given);
  std::optional<Humanoid> humanoid = FromLimbs(tree, named);
  if (by_shape && !(humanoid && HasWholeLimbs(named))) {
    if (std::optional<Humanoid> shaped = FromShape(tree, given, named[kHead])) {
      // Names that give both bones of each limb are surer than any shape.
      const auto is_named = [&](BodySide side) {
        return named.at(side, kLowerArm) != kNone && named.at(side, kLowerLeg) != kNone;
      };
      if (!humanoid || !std::ranges::all_of(kBodySides, is_named)) return shaped;
    }
  }
  if (humanoid && given == RoleNodes()) SettleSides(tree, /*named=*/true, *humanoid);
  return humanoid;
}

}  // namespace

std::optional<Humanoid> FindHumanoid(const Model& model, const RoleNodes& given) {
  if (model.rig.skeleton.size() > kMaxHumanoidNodes) return std::nullopt;
  std::optional<Humanoid> best;
  int best_plainness = -1;
  const auto consider = [&](std::optional<std::vector<NodeTransform>> pose, bool by_shape) {
    if (!pose) return;
    const JointTree tree(model, *pose);
    std::optional<Humanoid> found = FindInPose(tree, given, by_shape);
    const int plainness = found ? Build(tree, found->roles).Plainness() : -1;
    if (plainness <= best_plainness) return;
    best_plainness = plainness;
    best = std::move(found);
    best->neutral_pose = *std::move(pose);
  };
  consider(model.rig.skeleton.rest, /*by_shape=*/true);
  if (best_plainness < 2) consider(BindPoseOf(model), /*by_shape=*/true);
  if (best_plainness < 1) consider(FirstFrameOf(model), /*by_shape=*/false);
  return best;
}

}  // namespace orrery::assets::retarget
