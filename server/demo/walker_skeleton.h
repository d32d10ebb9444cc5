#pragma once

#include <array>

#include "sim/model/compile/asset.h"

namespace orrery::server {

// The walker's joints, which are also its first nodes. Each right limb follows the left one.
enum WalkerJoint : int {
  kHips,
  kSpine,
  kChest,
  kHead,
  kUpperArm,
  kForearm,
  kHand,
  kThigh,
  kShin,
  kFoot,
};

inline constexpr int kLimbJoints = 6;
inline constexpr int kWalkerJoints = kUpperArm + 2 * kLimbJoints;

// A side of the body, as the sign of its x.
using Side = int;
inline constexpr Side kLeft = 1;
inline constexpr Side kRight = -1;

constexpr int On(Side side, WalkerJoint joint) {
  return side == kRight && joint >= kUpperArm ? joint + kLimbJoints : joint;
}

// At rest no joint is turned, and the limbs hang straight down.
struct Bone {
  const char* name;
  WalkerJoint parent;
  glm::vec3 position;  // In model space, on the left side.
};

inline const std::array<Bone, kFoot + 1> kBones = {{
    {"hips", kHips, {0, 0.92, 0}},
    {"spine", kHips, {0, 1.02, 0}},
    {"chest", kSpine, {0, 1.18, 0}},
    {"head", kChest, {0, 1.44, 0}},
    {"upper_arm", kChest, {0.245, 1.34, 0}},
    {"forearm", kUpperArm, {0.245, 1.08, 0}},
    {"hand", kForearm, {0.245, 0.84, 0}},
    {"thigh", kHips, {0.1, 0.88, 0}},
    {"shin", kThigh, {0.1, 0.48, 0}},
    {"foot", kShin, {0.1, 0.08, 0}},
}};

// Where the sole ends, along z from the ankle.
inline constexpr float kHeel = -0.07;
inline constexpr float kToe = 0.16;

std::vector<Asset::Clip> MakeWalkerClips();

}  // namespace orrery::server
