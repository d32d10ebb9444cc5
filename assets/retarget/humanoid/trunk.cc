#include "assets/retarget/humanoid/trunk.h"

#include <algorithm>
#include <span>
#include <vector>

#include "assets/retarget/humanoid/geometry.h"

namespace orrery::assets::retarget {
namespace {

class TrunkFinder {
 public:
  TrunkFinder(const JointTree& tree, Humanoid& humanoid)
      : tree_(tree),
        humanoid_(humanoid),
        roles_(humanoid.roles),
        pelvis_(MiddleOf(tree, roles_, kUpperLeg)),
        trunk_(MiddleOf(tree, roles_, kUpperArm) - pelvis_) {}

  bool Find() {
    if (!(LengthSquared(trunk_) > 0)) return false;
    if (roles_[kHead] == kNone) roles_[kHead] = FindHead();
    if (roles_[kHead] == kNone || IsInLimb(roles_[kHead])) return false;

    std::vector<int> path = PathTo(tree_.ParentOf(roles_[kHead]));
    if (roles_[kHips] == kNone) roles_[kHips] = FindHips(path);
    const auto hips = std::ranges::find(path, roles_[kHips]);
    if (hips == path.end()) return false;
    path.erase(path.begin(), hips + 1);

    const auto neck = std::ranges::find_if(path, [&](int node) { return IsOfNeck(node); });
    humanoid_.spine.assign(path.begin(), neck);
    humanoid_.neck.assign(neck, path.end());
    NameTheChains();
    return true;
  }

 private:
  // It is 0 at the hip joints and 1 at the shoulder joints.
  double HeightOf(int node) const {
    return glm::dot(tree_.At(node) - pelvis_, trunk_) / LengthSquared(trunk_);
  }

  std::vector<int> PathTo(int node) const {
    std::vector<int> path;
    for (; node != kNone; node = tree_.ParentOf(node)) path.push_back(node);
    std::ranges::reverse(path);
    return path;
  }

  bool IsInLimb(int node) const {
    for (const BodySide side : kBodySides) {
      for (const int role : {kUpperArm, kLowerArm, kHand, kUpperLeg, kLowerLeg, kFoot}) {
        const int joint = roles_.at(side, role);
        if (node == joint || tree_.IsBeneath(node, joint)) return true;
      }
    }
    return false;
  }

  bool Bears(int node, int role) const {
    return tree_.IsBeneath(roles_.at(kLeft, role), node) ||
           tree_.IsBeneath(roles_.at(kRight, role), node);
  }

  // The head is on the way to the highest joint near the trunk's axis.
  int FindHead() const {
    int top = kNone;
    for (int parent = 0; parent < tree_.size(); ++parent) {
      for (const int node : tree_.BranchesOf(parent)) {
        const double off_axis = glm::length(Across(tree_.At(node) - pelvis_, DirectionOf(trunk_)));
        if (off_axis > 0.6 * glm::length(trunk_) || IsInLimb(node) || Bears(node, kUpperArm))
          continue;
        if (top == kNone || HeightOf(node) > HeightOf(top)) top = node;
      }
    }
    std::vector<int> path = PathTo(top);
    std::erase_if(path, [&](int node) {
      return HeightOf(node) < 0.9 || Bears(node, kUpperArm) || tree_.NameOf(node).auxiliary;
    });
    if (path.empty()) return kNone;

    const auto has_face = [&](int node) { return tree_.BranchesOf(node).size() > 1; };
    if (const auto face = std::ranges::find_if(path, has_face); face != path.end()) return *face;
    if (path.size() == 1) return path.back();

    // The last joint may only mark the top of the head. Then it is far above the head's joint, or
    // has less to move.
    const int last = path.back();
    const int before = path[path.size() - 2];
    const bool is_far = HeightOf(last) - HeightOf(before) > 0.3;
    const bool has_neck = path.size() > 2;
    const bool is_lesser = VolumeOf(last) <= VolumeOf(before);
    return is_lesser && (is_far || has_neck) ? before : last;
  }

  double VolumeOf(int node) const {
    const Box box = tree_.GeometryOf(node);
    return box.empty() ? 0 : box.size().x * box.size().y * box.size().z;
  }

  // `path` leads from a root to the head's parent.
  int FindHips(std::span<const int> path) const {
    int named = kNone;
    int bearing = kNone;
    int nearest = kNone;
    const auto distance = [&](int node) { return glm::distance(tree_.At(node), pelvis_); };
    for (const int node : path) {
      const JointName& name = tree_.NameOf(node);
      if (name.term == "hips" || name.term == "hip" || name.term == "pelvis") named = node;
      if (Bears(node, kUpperLeg) && distance(node) < 0.6 * glm::length(trunk_)) bearing = node;
      if (nearest == kNone || distance(node) <= distance(nearest)) nearest = node;
    }
    if (named != kNone) return named;
    return bearing != kNone ? bearing : nearest;
  }

  bool IsOfNeck(int node) const {
    if (node == roles_[kNeck] || tree_.NameOf(node).term == "neck") return true;
    if (Bears(roles_[kHips], kUpperArm)) return !Bears(node, kUpperArm);
    return HeightOf(node) > 0.95;
  }

  void NameTheChains() {
    const auto fill = [&](int role, int node) {
      if (roles_[role] == kNone && !roles_.RoleOf(node)) roles_[role] = node;
    };
    const std::vector<int>& spine = humanoid_.spine;
    if (!spine.empty()) fill(kSpine, spine.front());
    if (spine.size() > 1) fill(kChest, spine[spine.size() / 2]);
    if (spine.size() > 2) fill(kUpperChest, spine.back());
    if (!humanoid_.neck.empty()) fill(kNeck, humanoid_.neck.front());
  }

  const JointTree& tree_;
  Humanoid& humanoid_;
  RoleNodes& roles_;
  glm::dvec3 pelvis_;
  glm::dvec3 trunk_;
};

}  // namespace

glm::dvec3 MiddleOf(const JointTree& tree, const RoleNodes& roles, int role) {
  return (tree.At(roles.at(kLeft, role)) + tree.At(roles.at(kRight, role))) / 2.0;
}

bool FindTrunk(const JointTree& tree, Humanoid& humanoid) {
  return TrunkFinder(tree, humanoid).Find();
}

}  // namespace orrery::assets::retarget
