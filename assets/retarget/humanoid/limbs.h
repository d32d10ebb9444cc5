// The two ways to find a humanoid's arms and legs, from which the rest of it follows.

#pragma once

#include <optional>

#include "assets/retarget/humanoid/joint_tree.h"
#include "assets/retarget/humanoid/roles.h"

namespace orrery::assets::retarget {

// Adds to `given` whatever names tell of the limbs, shoulders, toes and head. It checks nothing.
RoleNodes FindLimbsByName(const JointTree& tree, const RoleNodes& given);

// Finds the three joints of each limb as two pairs of chains that mirror each other, in a figure
// that stands along any axis. Which side is left is not settled.
std::optional<RoleNodes> FindLimbsByShape(const JointTree& tree);

}  // namespace orrery::assets::retarget
