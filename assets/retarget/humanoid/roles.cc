#include "assets/retarget/humanoid/roles.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

namespace orrery::assets::retarget {

std::string RoleName(int role) {
  constexpr const char* kCentral[] = {"hips", "spine", "chest", "upperChest", "neck", "head"};
  constexpr const char* kSided[] = {"Shoulder", "UpperArm", "LowerArm", "Hand",
                                    "UpperLeg", "LowerLeg", "Foot",     "Toes"};
  constexpr const char* kFingers[] = {"Thumb", "Index", "Middle", "Ring", "Little"};
  constexpr const char* kThumbJoints[] = {"Metacarpal", "Proximal", "Distal"};
  constexpr const char* kFingerJoints[] = {"Proximal", "Intermediate", "Distal"};
  if (role < kShoulder) return kCentral[role];

  const char* const side = role < OnSide(kRight, kShoulder) ? "left" : "right";
  const int on_left = kShoulder + (role - kShoulder) % kRolesPerSide;
  if (on_left < kFirstFingerJoint) return absl::StrCat(side, kSided[on_left - kShoulder]);
  const int finger = (on_left - kFirstFingerJoint) / kJointsPerFinger;
  const int joint = (on_left - kFirstFingerJoint) % kJointsPerFinger;
  return absl::StrCat(side, kFingers[finger],
                      finger == kThumb ? kThumbJoints[joint] : kFingerJoints[joint]);
}

std::optional<int> RoleNamed(std::string_view name) {
  std::string letters(name);
  std::erase(letters, '_');
  for (int role = 0; role < kRoleCount; ++role) {
    if (absl::EqualsIgnoreCase(letters, RoleName(role))) return role;
  }
  return std::nullopt;
}

int RoleNodes::LastOfLimb(BodySide side, int upper) const {
  int role = upper + 2;
  while (role > upper && at(side, role) == kNone) --role;
  return at(side, role);
}

std::optional<int> RoleNodes::RoleOf(int node) const {
  const auto found = std::ranges::find(nodes_, node);
  if (node == kNone || found == nodes_.end()) return std::nullopt;
  return static_cast<int>(found - nodes_.begin());
}

void RoleNodes::Assign(int role, int node) {
  std::ranges::replace(nodes_, node, kNone);
  nodes_[role] = node;
}

void RoleNodes::Overlay(const RoleNodes& other) {
  for (int role = 0; role < kRoleCount; ++role) {
    if (other[role] != kNone) Assign(role, other[role]);
  }
}

void RoleNodes::SwapSides() {
  for (int role = kShoulder; role < kShoulder + kRolesPerSide; ++role) {
    std::swap(at(kLeft, role), at(kRight, role));
  }
}

}  // namespace orrery::assets::retarget
