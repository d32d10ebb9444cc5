#pragma once

#include "assets/retarget/humanoid/humanoid.h"
#include "assets/retarget/humanoid/joint_tree.h"

namespace orrery::assets::retarget {

// Halfway between the left and the right joint of a role.
glm::dvec3 MiddleOf(const JointTree& tree, const RoleNodes& roles, int role);

// Finds the hips, spine, neck and head of a figure whose limbs are known, and returns whether it
// has them. The limbs need not be the trunk's descendants: exports of Rigify and of other rigs with
// constraints hang them from the root.
bool FindTrunk(const JointTree& tree, Humanoid& humanoid);

}  // namespace orrery::assets::retarget
