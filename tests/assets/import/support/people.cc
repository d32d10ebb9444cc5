#include "tests/assets/import/support/people.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <glm/matrix.hpp>
#include <span>
#include <vector>

#include "sim/math/shapes.h"

namespace orrery::assets {
namespace {

// Lists are separated by commas, and % stands for the side.
struct JointNames {
  const char* left;
  const char* right;
  const char* spine;  // From the hips to the joint that bears the arms.
  const char* neck;   // With the head.
  const char* arm;    // Collar bone, upper arm, forearm, hand. The first may be empty.
  const char* leg;  // A bone from the pelvis, thigh, shin, foot, toes. The outer two may be empty.
  const char* fingers = "";
};

constexpr JointNames kJointNames[] = {
    {"Left", "Right", "mixamorig:Hips,mixamorig:Spine,mixamorig:Spine1,mixamorig:Spine2",
     "mixamorig:Neck,mixamorig:Head",
     "mixamorig:%Shoulder,mixamorig:%Arm,mixamorig:%ForeArm,mixamorig:%Hand",
     ",mixamorig:%UpLeg,mixamorig:%Leg,mixamorig:%Foot,mixamorig:%ToeBase",
     "mixamorig:%HandThumb,mixamorig:%HandMiddle,mixamorig:%HandPinky"},
    {"Left", "Right", "Hips,Spine,Spine1,Spine2", "Neck,Head", "%Shoulder,%Arm,%ForeArm,%Hand",
     ",%UpLeg,%Leg,%Foot,%ToeBase"},
    {"L", "R", "J_Bip_C_Hips,J_Bip_C_Spine,J_Bip_C_Chest,J_Bip_C_UpperChest",
     "J_Bip_C_Neck,J_Bip_C_Head", "J_Bip_%_Shoulder,J_Bip_%_UpperArm,J_Bip_%_LowerArm,J_Bip_%_Hand",
     ",J_Bip_%_UpperLeg,J_Bip_%_LowerLeg,J_Bip_%_Foot,J_Bip_%_ToeBase",
     "J_Bip_%_Thumb,J_Bip_%_Middle,J_Bip_%_Little"},
    {"l", "r", "pelvis,spine_01,spine_02,spine_03,spine_04,spine_05", "neck_01,neck_02,head",
     "clavicle_%,upperarm_%,lowerarm_%,hand_%", ",thigh_%,calf_%,foot_%,ball_%",
     "thumb_%_,middle_%_,pinky_%_"},
    {"L", "R", "DEF-spine,DEF-spine.001,DEF-spine.002,DEF-spine.003",
     "DEF-spine.004,DEF-spine.005,DEF-spine.006",
     "DEF-shoulder.%,DEF-upper_arm.%,DEF-forearm.%,DEF-hand.%",
     ",DEF-thigh.%,DEF-shin.%,DEF-foot.%,DEF-toe.%"},
    {"l", "r", "hips,spine,chest", "head", ",upperarm.%,lowerarm.%,wrist.%",
     ",upperleg.%,lowerleg.%,foot.%,toes.%"},
    {"Left", "Right", "Hips,LowerBack,Spine,Spine1", "Neck,Neck1,Head",
     "%Shoulder,%Arm,%ForeArm,%Hand", "%HipJoint,%UpLeg,%Leg,%Foot,%ToeBase"},
    {"l", "r", "root,lowerback,upperback,thorax", "lowerneck,upperneck,head",
     "%clavicle,%humerus,%radius,%wrist", "%hipjoint,%femur,%tibia,%foot,%toes"},
    {"L", "R", "Bip01 Pelvis,Bip01 Spine,Bip01 Spine1", "Bip01 Neck,Bip01 Head",
     "Bip01 % Clavicle,Bip01 % UpperArm,Bip01 % Forearm,Bip01 % Hand",
     ",Bip01 % Thigh,Bip01 % Calf,Bip01 % Foot,"}};

class PersonBuilder {
 public:
  PersonBuilder(Convention convention, Random& random)
      : convention_(convention),
        random_(random),
        names_(
            kJointNames[convention == Convention::kNumbered ? random.Below(std::size(kJointNames))
                                                            : static_cast<size_t>(convention)]) {}

  GeneratedPerson Build() && {
    AddBody();
    person_.yaw_degrees = random_.Chance(0.7) ? 90.0 * static_cast<double>(random_.Below(4))
                                              : 90.0 * static_cast<double>(random_.Below(4)) +
                                                    random_.Between(15, 75);
    placement_ = {.rotation = About({0, 1, 0}, person_.yaw_degrees),
                  .scale = glm::dvec3(random_.Chance(0.3) ? 100 : random_.Between(0.5, 2))};
    if (random_.Chance(0.5))
      armature_ = {.rotation = About({1, 0, 0}, 90), .scale = glm::dvec3(0.01)};
    AddNodes();
    AddSkin();
    AddClip();
    return std::move(person_);
  }

 private:
  // In a space where the person is about 1.7 m tall and faces +Z.
  struct Joint {
    std::string name;
    int bearer = kNone;  // Its parent in a body.
    int parent = kNone;  // Its parent in the file.
    glm::dvec3 place{0};
    glm::dquat axes{1, 0, 0, 0};
    Box flesh;
    glm::dvec3 swing_axis{1, 0, 0};
    double swing_degrees = 0;
  };

  static glm::dquat About(const glm::dvec3& axis, double degrees) {
    return glm::angleAxis(glm::radians(degrees), glm::normalize(axis));
  }

  glm::dvec3 RandomVector() {
    return {random_.Between(-1, 1), random_.Between(-1, 1), random_.Between(-1, 1)};
  }

  int Add(const std::string& name, int bearer, const glm::dvec3& place, double swing_degrees) {
    if (name.empty()) return bearer;
    joints_.push_back({.name = convention_ == Convention::kNumbered
                                   ? absl::StrCat("Bone.", joints_.size())
                                   : name,
                       .bearer = bearer,
                       .parent = bearer,
                       .place = place,
                       .axes = About(RandomVector(), random_.Between(0, 180)),
                       .flesh = {place - 0.015, place + 0.015},
                       .swing_axis = RandomVector(),
                       .swing_degrees = swing_degrees});
    return static_cast<int>(joints_.size()) - 1;
  }

  // Adds a limb's three joints at `places`, and returns the last.
  int AddLimb(std::span<const std::string> names, int joint,
              const std::array<glm::dvec3, 3>& places, double swing_degrees,
              std::array<std::string, 3>& added) {
    for (size_t i = 0; i < 3; ++i) {
      joint = Add(names[i], joint, places[i], swing_degrees);
      added[i] = joints_[joint].name;
      if (convention_ != Convention::kRigify || i == 2) continue;
      if (i == 0) joints_[joint].parent = kNone;
      joint = Add(names[i] + ".001", joint, (places[i] + places[i + 1]) / 2.0, 0);
    }
    return joint;
  }

  std::vector<std::string> NamesOf(const char* list, double side = 1) const {
    return absl::StrSplit(absl::StrReplaceAll(list, {{"%", side > 0 ? names_.left : names_.right}}),
                          ',');
  }

  void AddBody() {
    const double shin = random_.Between(0.25, 0.5);
    const double hip = 0.08 + shin * random_.Between(1.85, 2.15);
    const double shoulder = hip + random_.Between(0.4, 0.6);
    const std::vector<std::string> spine = NamesOf(names_.spine);
    int chest = kNone;
    for (size_t i = 0; i < spine.size(); ++i) {
      const double height = glm::mix(hip + 0.06, shoulder,
                                     static_cast<double>(i) / static_cast<double>(spine.size()));
      chest = Add(spine[i], chest, {0, height, random_.Between(-0.01, 0.01)}, i == 0 ? 12 : 6);
    }
    int head = chest;
    double height = shoulder;
    for (const std::string& name : NamesOf(names_.neck))
      head = Add(name, head, {0, height += 0.06, 0}, 15);
    joints_[head].flesh.Include(joints_[head].place + glm::dvec3(0.05, 0.2, 0.05));
    person_.hips = joints_[0].name;
    person_.head = joints_[head].name;

    const double arm = random_.Between(0.2, 0.3);
    const double droop = std::array{0.0, 45.0, 82.0}[random_.Below(3)];
    const double bend = random_.Between(0, 25);
    for (const double side : {1, -1}) {
      const std::vector<std::string> names = NamesOf(names_.arm, side);
      const glm::dquat down = About({0, 0, -side}, droop);
      const glm::dvec3 along = down * About({0, -side, 0}, bend) * glm::dvec3(side, 0, 0);
      const glm::dvec3 top(0.18 * side, shoulder, 0);
      const glm::dvec3 elbow = top + down * glm::dvec3(side * arm, 0, 0);
      const glm::dvec3 wrist = elbow + 0.95 * arm * along;
      const int collar = Add(names[0], chest, {0.05 * side, shoulder + 0.01, 0}, 5);
      if (convention_ == Convention::kRigify) joints_[collar].parent = kNone;
      const int hand = AddLimb(std::span(names).subspan(1), collar, {top, elbow, wrist}, 60,
                               person_.limbs[side > 0 ? 0 : 1]);
      joints_[hand].flesh.Include(wrist + 0.08 * along);
      double across = 0.03;
      for (const std::string& finger : NamesOf(names_.fingers, side)) {
        for (int i = 1, joint = hand; i <= 3 && !finger.empty(); ++i) {
          joint = Add(absl::StrCat(finger, i), joint,
                      wrist + (0.06 + 0.02 * i) * along + glm::dvec3(0, 0, across), 20);
        }
        across -= 0.03;
      }
      AddLeg(side, hip, 0.08 + shin);
    }
  }

  void AddLeg(double side, double hip, double knee) {
    const std::vector<std::string> names = NamesOf(names_.leg, side);
    const double x = 0.1 * side;
    const int foot = AddLimb(std::span(names).subspan(1), Add(names[0], 0, joints_[0].place, 0),
                             {{{x, hip, 0}, {x, knee, 0.02}, {x, 0.08, 0}}}, 25,
                             person_.limbs[side > 0 ? 2 : 3]);
    joints_[foot].flesh = {{x - 0.04, 0, -0.05}, {x + 0.04, 0.09, 0.16}};
    Add(names[4], foot, {x, 0.03, 0.12}, 10);
  }

  // Each joint's transform in the builder's space, when its swing is at `amount`.
  std::vector<Transform> PoseAt(double amount) const {
    std::vector<Transform> turned;
    for (const Joint& joint : joints_) {
      Transform own{joint.place, About(joint.swing_axis, joint.swing_degrees * amount)};
      if (joint.bearer != kNone) own.position -= joints_[joint.bearer].place;
      turned.push_back(joint.bearer == kNone ? own : turned[joint.bearer] * own);
    }
    return turned;
  }

  // In model space. The joints have no scale of their own, so they take the armature's.
  Transform InModelSpace(const Transform& turned, int joint) const {
    return {placement_.Apply(turned.position),
            placement_.rotation * turned.rotation * joints_[joint].axes, armature_.scale};
  }

  NodeTransform LocalOf(std::span<const Transform> pose, int joint) const {
    const int parent = joints_[joint].parent;
    const Transform local =
        RelativeTo(parent == kNone ? armature_ : InModelSpace(pose[parent], parent),
                   InModelSpace(pose[joint], joint));
    return {local.position, glm::quat(local.rotation)};
  }

  void AddNodes() {
    const int count = static_cast<int>(joints_.size());
    const std::vector<Transform> rest = PoseAt(0);
    std::vector<Asset::Node>& nodes = person_.asset.nodes;
    for (int joint = 0; joint < count; ++joint) {
      const int parent = joints_[joint].parent;
      nodes.push_back({.name = joints_[joint].name,
                       .parent = parent == kNone ? count : parent,
                       .rest = LocalOf(rest, joint)});
    }
    nodes.push_back(
        {.name = "Armature", .rest = {{}, glm::quat(armature_.rotation), armature_.scale}});
    nodes.push_back({.name = "Body", .mesh = 0, .skin = 0});
  }

  static glm::dvec3 CornerOf(const Box& box, int corner) {
    return glm::mix(box.min, box.max, glm::dvec3(corner & 1, corner >> 1 & 1, corner >> 2));
  }

  void AddSkin() {
    const std::vector<Transform> rest = PoseAt(0);
    Primitive flesh{.influences = 1};
    Skin skin;
    for (int joint = 0; joint < std::ssize(joints_); ++joint) {
      skin.joints.push_back(joint);
      skin.inverse_bind_matrices.emplace_back(
          glm::inverse(InModelSpace(rest[joint], joint).ToMatrix()));
      for (const uint32_t corner : {0, 1, 2, 3, 4, 5, 5, 6, 7})
        flesh.indices.push_back(8 * joint + corner);
      for (int corner = 0; corner < 8; ++corner) {
        flesh.positions.emplace_back(placement_.Apply(CornerOf(joints_[joint].flesh, corner)));
        flesh.joints.push_back(joint);
        flesh.weights.push_back(1);
      }
    }
    person_.asset.meshes = {{.primitives = {std::move(flesh)}}};
    person_.asset.skins = {std::move(skin)};
  }

  void AddClip() {
    constexpr int kSteps = 20;
    Asset::Clip clip{.name = "dance"};
    for (int joint = 0; joint < std::ssize(joints_); ++joint) {
      clip.tracks.push_back({.node = joint, .property = Track::Property::kPosition});
      clip.tracks.push_back({.node = joint, .property = Track::Property::kRotation});
    }
    for (int step = 0; step <= kSteps; ++step) {
      const double time = 0.4 * step / kSteps;
      std::vector<Transform> pose = PoseAt(std::cos(8 * time));
      double lowest = INFINITY;
      for (size_t i = 0; i < 8 * pose.size(); ++i) {
        const Joint& joint = joints_[i / 8];
        lowest = std::min(
            lowest,
            pose[i / 8].Apply(CornerOf(joint.flesh, static_cast<int>(i % 8)) - joint.place).y);
      }
      for (Transform& joint : pose) joint.position += glm::dvec3(0.5 * time, -lowest, 2 * time);
      for (Track& track : clip.tracks) {
        const auto [p, q, scale] = LocalOf(pose, track.node);
        track.times.push_back(static_cast<float>(time));
        if (track.property == Track::Property::kPosition) {
          track.values.insert(track.values.end(), {p.x, p.y, p.z});
        } else {
          track.values.insert(track.values.end(), {q.x, q.y, q.z, q.w});
        }
      }
    }
    person_.asset.clips = {std::move(clip)};
  }

  Convention convention_;
  Random& random_;
  const JointNames& names_;
  std::vector<Joint> joints_;
  Transform placement_;
  Transform armature_;
  GeneratedPerson person_;
};

}  // namespace

GeneratedPerson GeneratePerson(Convention convention, Random& random) {
  return PersonBuilder(convention, random).Build();
}

}  // namespace orrery::assets
