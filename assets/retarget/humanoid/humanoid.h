#pragma once

#include <optional>
#include <vector>

#include "assets/retarget/humanoid/roles.h"
#include "sim/model/model.h"

namespace orrery::assets::retarget {

// The joints of a figure with a head, two arms and two legs.
struct Humanoid {
  // The hips, the head and the upper joint of each limb are always filled.
  RoleNodes roles;
  // Every joint between the hips and the head, from below: up to the one that bears the arms, and
  // then the others. Either list may be empty, or longer than there are roles for.
  std::vector<int> spine;
  std::vector<int> neck;

  // For each node, its local transform as the figure stands most plainly. That is its rest pose,
  // unless the pose in which it was skinned, or the start of its first clip, is plainer.
  std::vector<NodeTransform> neutral_pose;
  // Whether only its shape showed the limbs, and nothing showed which way it faces.
  bool facing_is_assumed = false;
};

// Goes by the joints' names, and then by the skeleton's shape. The roles in `given` are taken as
// they are. An animal on all fours is no humanoid, whatever its joints are called.
std::optional<Humanoid> FindHumanoid(const Model& model, const RoleNodes& given = {});

}  // namespace orrery::assets::retarget
