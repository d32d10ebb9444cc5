#include "assets/retarget/humanoid_mapping.h"

#include <algorithm>
#include <array>
#include <vector>

#include "assets/retarget/humanoid/joint_tree.h"

namespace orrery::assets::retarget {
namespace {

// The joints from the hips up to the neck, as a line along which two trunks can be compared.
class TrunkLine {
 public:
  explicit TrunkLine(const Figure& figure) : figure_(figure), joints_{figure.roles()[kHips]} {
    const Humanoid& humanoid = figure.humanoid();
    joints_.insert(joints_.end(), humanoid.spine.begin(), humanoid.spine.end());
    top_ = figure.At(humanoid.neck.empty() ? figure.roles()[kHead] : humanoid.neck.front());
    shares_.push_back(0);
    for (size_t i = 0; i < joints_.size(); ++i) {
      shares_.push_back(shares_.back() + glm::distance(PointAt(i), PointAt(i + 1)));
    }
    const double length = std::max(shares_.back(), 1e-12);
    for (double& share : shares_) share /= length;
  }

  const std::vector<int>& joints() const { return joints_; }
  // How far up the line a joint is, from 0 to 1. One past the last joint is the neck.
  double ShareAt(size_t index) const { return shares_[index]; }

  Landmark LandmarkAt(double share) const {
    const size_t i =
        std::upper_bound(shares_.begin() + 1, shares_.end() - 1, share) - shares_.begin() - 1;
    const double part = (share - shares_[i]) / std::max(shares_[i + 1] - shares_[i], 1e-12);
    return Landmark::At(glm::mix(PointAt(i), PointAt(i + 1), part), joints_[i], figure_.neutral());
  }

 private:
  glm::dvec3 PointAt(size_t index) const {
    return index < joints_.size() ? figure_.At(joints_[index]) : top_;
  }

  const Figure& figure_;
  std::vector<int> joints_;
  glm::dvec3 top_{0};
  std::vector<double> shares_;
};

// Where a limb begins, bends and ends. One that lacks a joint is taken to be straight there.
std::array<Landmark, 3> LandmarksOfLimb(const Figure& figure, BodySide side, int upper_role) {
  const int upper = figure.roles().at(side, upper_role);
  const int lower = figure.roles().at(side, upper_role + 1);
  std::array<Landmark, 3> marks = {{{upper}, {lower}, {figure.roles().at(side, upper_role + 2)}}};
  if (marks[2].node == kNone) {
    const int last = lower != kNone ? lower : upper;
    marks[2] = {last, LocalTipOf(figure.model().rig, last)};
  }
  if (lower == kNone) {
    const glm::dvec3 middle = (figure.At(upper) + marks[2].In(figure.neutral())) / 2.0;
    marks[1] = Landmark::At(middle, upper, figure.neutral());
  }
  return marks;
}

// Some motion capture skeletons rest with their legs well apart, and their feet rolled with them.
// Returns that roll, in the figure's model space.
glm::dquat FootRollOf(const Figure& figure, BodySide side) {
  const glm::dvec3 leg = Across(
      figure.At(figure.roles().at(side, kFoot)) - figure.At(figure.roles().at(side, kUpperLeg)),
      figure.facing() * glm::dvec3(0, 0, 1));
  const glm::dquat roll = ShortestArc(-figure.up(), leg);
  return RadiansBetween(roll, kNoTurn) > glm::radians(16.0) ? roll : kNoTurn;
}

class HumanoidMapper {
 public:
  HumanoidMapper(const Figure& source, const Figure& target)
      : source_(source),
        target_(target),
        rig_(target.model().rig),
        mapping_{.source_neutral = source.neutral(),
                 .target_neutral = target.neutral(),
                 .target_locals = target.humanoid().neutral_pose,
                 .turn = target.facing() * glm::conjugate(source.facing()),
                 .scale = target.leg_length() / source.leg_length()},
        rule_of_node_(rig_.skeleton.size(), kNone) {}

  Mapping Map(std::span<const int> pairs) && {
    const int chest = MapTrunk();
    MapNeckAndHead();
    for (const BodySide side : kBodySides) {
      MapArm(side, chest);
      MapLeg(side);
    }
    MapOthers(pairs);
    CarryStrays();
    return std::move(mapping_);
  }

 private:
  // `bearer` is the joint that bears this one in a body, or kNone.
  void Add(JointRule rule, int bearer = kNone) {
    if (rule.node == kNone || rule_of_node_[rule.node] != kNone) return;
    if (bearer != kNone && !IsBeneath(rig_, rule.node, bearer)) rule.carrier = bearer;
    if (rule.source == kNone && rule.carrier == kNone) return;
    rule_of_node_[rule.node] = static_cast<int>(mapping_.rules.size());
    mapping_.rules.push_back(rule);
  }

  JointRule RuleFor(BodySide side, int role, const glm::dquat& alignment = kNoTurn) const {
    return {.node = target_.roles().at(side, role),
            .source = source_.roles().at(side, role),
            .alignment = alignment};
  }

  // Turns the rule's alignment on by the least that lays `bone` along the source's.
  void AimAlong(const glm::dvec3& bone, const Landmark& from, const Landmark& to,
                JointRule& rule) const {
    const glm::dvec3 theirs = to.In(source_.neutral()) - from.In(source_.neutral());
    rule.alignment = ShortestArc(rule.alignment * bone, mapping_.turn * theirs) * rule.alignment;
    rule.aim = {bone, from, to};
  }

  // Each joint bends as the same stretch of the source's trunk does, and keeps its own neutral
  // curve. Returns the joint that bears the arms.
  int MapTrunk() {
    const TrunkLine theirs(source_);
    const TrunkLine ours(target_);
    for (size_t i = 0; i < ours.joints().size(); ++i) {
      const Landmark from = theirs.LandmarkAt(ours.ShareAt(i));
      const Landmark to = theirs.LandmarkAt(ours.ShareAt(i + 1));
      const bool is_last = i + 1 == ours.joints().size();
      JointRule rule{.node = ours.joints()[i], .source = theirs.joints().front()};
      if (i > 0) {
        const double middle = (ours.ShareAt(i) + ours.ShareAt(i + 1)) / 2;
        rule.source = is_last ? theirs.joints().back() : theirs.LandmarkAt(middle).node;
      }
      // Hips turn exactly as the source's do, unless they make up much of the trunk.
      if (i > 0 || ours.ShareAt(1) > 0.4) {
        rule.aim = {mapping_.turn * (to.In(source_.neutral()) - from.In(source_.neutral())), from,
                    to};
      }
      Add(rule);
    }
    return ours.joints().back();
  }

  void MapNeckAndHead() {
    const Humanoid& theirs = source_.humanoid();
    const std::vector<int>& neck = target_.humanoid().neck;
    for (size_t i = 0; i < neck.size(); ++i) {
      if (theirs.neck.empty()) {
        Add({.node = neck[i],
             .source = theirs.roles[kHead],
             .second_source = theirs.spine.empty() ? theirs.roles[kHips] : theirs.spine.back()});
      } else {
        Add({.node = neck[i], .source = theirs.neck[i * theirs.neck.size() / neck.size()]});
      }
    }
    Add({.node = target_.roles()[kHead], .source = theirs.roles[kHead]});
  }

  // Returns the rule of the limb's last bone.
  JointRule MapLimb(BodySide side, int upper_role, int bearer) {
    const std::array theirs = LandmarksOfLimb(source_, side, upper_role);
    const std::array ours = LandmarksOfLimb(target_, side, upper_role);
    const auto our = [&](int i) { return ours[i].In(target_.neutral()); };
    const bool bends = target_.roles().at(side, upper_role + 1) != kNone;

    JointRule rule = RuleFor(side, upper_role);
    AimAlong(our(1) - our(0), theirs[0], theirs[bends ? 1 : 2], rule);
    Add(rule, bearer);
    if (!bends) return rule;
    rule.node = ours[1].node;
    rule.source = theirs[1].node;
    AimAlong(our(2) - our(1), theirs[1], theirs[2], rule);
    Add(rule);
    return rule;
  }

  // Aims a joint at the next one, if both figures have both.
  void AimAtRole(BodySide side, int next_role, JointRule& rule) const {
    const int ours = target_.roles().at(side, next_role);
    const int theirs = source_.roles().at(side, next_role);
    if (rule.node == kNone || rule.source == kNone || ours == kNone || theirs == kNone) return;
    AimAlong(target_.At(ours) - target_.At(rule.node), {rule.source}, {theirs}, rule);
  }

  void MapArm(BodySide side, int chest) {
    const JointRule shoulder = RuleFor(side, kShoulder);
    Add(shoulder, chest);
    const bool has_shoulder = shoulder.node != kNone && rule_of_node_[shoulder.node] != kNone;
    const JointRule forearm = MapLimb(side, kUpperArm, has_shoulder ? shoulder.node : chest);

    JointRule hand = RuleFor(side, kHand, forearm.alignment);
    AimAtRole(side, FingerRole(kMiddle, 0), hand);
    Add(hand, forearm.node);
    for (int finger = 0; finger < kFingerCount; ++finger) {
      glm::dquat alignment = hand.alignment;
      for (int joint = 0; joint < kJointsPerFinger; ++joint) {
        JointRule rule = RuleFor(side, FingerRole(finger, joint), alignment);
        if (joint + 1 < kJointsPerFinger) AimAtRole(side, FingerRole(finger, joint + 1), rule);
        Add(rule);
        alignment = rule.alignment;
      }
    }
  }

  // Feet are not aimed: in both neutral poses the soles are flat, however the bones slope to the
  // toes.
  void MapLeg(BodySide side) {
    const JointRule shin = MapLimb(side, kUpperLeg, target_.roles()[kHips]);
    JointRule foot = RuleFor(side, kFoot);
    if (foot.node != kNone && foot.source != kNone) {
      foot.alignment = mapping_.turn * FootRollOf(source_, side) * glm::conjugate(mapping_.turn) *
                       glm::conjugate(FootRollOf(target_, side));
    }
    Add(foot, shin.node);
    Add(RuleFor(side, kToes, foot.alignment));
  }

  // The rule of the nearest ancestor that has one.
  const JointRule* RuleAbove(int node) const {
    do {
      node = rig_.skeleton.parents[node];
    } while (node != kNone && rule_of_node_[node] == kNone);
    return node == kNone ? nullptr : &mapping_.rules[rule_of_node_[node]];
  }

  bool BearsARule(int node) const {
    return std::ranges::any_of(
        mapping_.rules, [&](const JointRule& rule) { return IsBeneath(rig_, rule.node, node); });
  }

  void MapOthers(std::span<const int> pairs) {
    std::vector<bool> animated(pairs.size());
    for (const Clip& clip : source_.model().rig.clips) {
      for (const Track& track : clip.tracks) {
        if (track.property == Track::Property::kRotation) animated[track.node] = true;
      }
    }
    // A joint within a limb is left alone, since turning it would spoil the limb's aim.
    std::vector<JointRule> others;
    for (int source = 0; source < std::ssize(pairs); ++source) {
      const int node = pairs[source];
      if (node == kNone || !animated[source] || source_.roles().RoleOf(source) ||
          target_.roles().RoleOf(node) || BearsARule(node)) {
        continue;
      }
      if (const JointRule* above = RuleAbove(node)) {
        others.push_back({.node = node, .source = source, .alignment = above->alignment});
      }
    }
    for (const JointRule& rule : others) Add(rule);
  }

  // Joints that move the skin, and that constraints used to hold to the body, go with the nearest
  // joint that moves. Otherwise the skin would tear.
  void CarryStrays() {
    const std::vector<JointRule> moving = mapping_.rules;
    const std::vector<bool> joints = SkinJointsOf(target_.model());
    for (int node = 0; node < rig_.skeleton.size(); ++node) {
      if (!joints[node] || rig_.part_boxes[node].empty() || RuleAbove(node) != nullptr ||
          BearsARule(node)) {
        continue;
      }
      const glm::dvec3 place = (target_.neutral()[node] * rig_.part_boxes[node]).center();
      const auto distance = [&](const JointRule& rule) {
        const Box box = target_.neutral()[rule.node] * rig_.part_boxes[rule.node];
        return glm::distance(place, box.empty() ? target_.At(rule.node) : box.center());
      };
      const JointRule& nearest = *std::ranges::min_element(moving, {}, distance);
      if (distance(nearest) < 0.4 * target_.leg_length()) Add({.node = node}, nearest.node);
    }
  }

  const Figure& source_;
  const Figure& target_;
  const Rig& rig_;
  Mapping mapping_;
  std::vector<int> rule_of_node_;
};

}  // namespace

Mapping MapHumanoids(const Figure& source, const Figure& target, std::span<const int> pairs) {
  return HumanoidMapper(source, target).Map(pairs);
}

}  // namespace orrery::assets::retarget
