// The parts that the joints of a humanoid play. They have VRM 1.0's names.

#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "sim/model/mesh.h"

namespace orrery::assets::retarget {

// From kShoulder on, these are the roles of the left side. OnSide gives those of either.
enum Role : int {
  kHips,
  kSpine,
  kChest,
  kUpperChest,
  kNeck,
  kHead,
  kShoulder,
  kUpperArm,
  kLowerArm,
  kHand,
  kUpperLeg,
  kLowerLeg,
  kFoot,
  kToes,
  kFirstFingerJoint,
};

enum Finger : int { kThumb, kIndex, kMiddle, kRing, kLittle, kFingerCount };
enum BodySide : int { kLeft, kRight };

inline constexpr std::array kBodySides = {kLeft, kRight};
inline constexpr int kJointsPerFinger = 3;
inline constexpr int kRolesPerSide =
    kFirstFingerJoint + kFingerCount * kJointsPerFinger - kShoulder;
inline constexpr int kRoleCount = kShoulder + 2 * kRolesPerSide;

constexpr int OnSide(BodySide side, int role) { return role + side * kRolesPerSide; }

// The joints of a finger count from the hand.
constexpr int FingerRole(int finger, int joint) {
  return kFirstFingerJoint + finger * kJointsPerFinger + joint;
}

// Such as "hips" or "leftUpperArm".
std::string RoleName(int role);
// Letter case and underscores make no difference.
std::optional<int> RoleNamed(std::string_view name);

// For each role, the node that plays it, or kNone.
class RoleNodes {
 public:
  RoleNodes() { nodes_.fill(kNone); }

  int& operator[](int role) { return nodes_[role]; }
  int operator[](int role) const { return nodes_[role]; }
  int& at(BodySide side, int role) { return nodes_[OnSide(side, role)]; }
  int at(BodySide side, int role) const { return nodes_[OnSide(side, role)]; }

  // The outermost joint of the arm or leg that begins with the role `upper`.
  int LastOfLimb(BodySide side, int upper) const;
  std::optional<int> RoleOf(int node) const;

  // Gives `role` to `node`, which loses any other.
  void Assign(int role, int node);
  // Assigns each role that `other` fills.
  void Overlay(const RoleNodes& other);
  void SwapSides();

  bool operator==(const RoleNodes&) const = default;

 private:
  std::array<int, kRoleCount> nodes_;
};

}  // namespace orrery::assets::retarget
