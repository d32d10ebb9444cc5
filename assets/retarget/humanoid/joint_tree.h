#pragma once

#include <span>
#include <vector>

#include "assets/retarget/humanoid/joint_name.h"
#include "sim/model/model.h"

namespace orrery::assets::retarget {

// For each node, whether it is a joint of a skin.
std::vector<bool> SkinJointsOf(const Model& model);

// Whether `node` is a descendant of `ancestor`, which may be kNone. No node is beneath itself.
bool IsBeneath(const Rig& rig, int node, int ancestor);

// In the node's own space, where its bone would end if the geometry that it moves lay evenly along
// it.
glm::dvec3 LocalTipOf(const Rig& rig, int node);

// A model's nodes in one pose, with what tells the joints of a body from props and controls.
class JointTree {
 public:
  // The model outlives the tree.
  JointTree(const Model& model, std::span<const NodeTransform> locals);

  int size() const { return rig_.skeleton.size(); }
  int ParentOf(int node) const { return rig_.skeleton.parents[node]; }
  const JointName& NameOf(int node) const { return names_[node]; }
  glm::dvec3 At(int node) const { return matrices_[node][3]; }

  bool IsBeneath(int node, int ancestor) const { return retarget::IsBeneath(rig_, node, ancestor); }
  // The lowest node that is or is above each of the two, or kNone.
  int CommonAncestor(int a, int b) const;

  // Whether the node only holds a mesh, in a model whose joints are other nodes.
  bool IsProp(int node) const { return props_[node]; }
  bool MovesGeometry(int node) const { return rig_.node_reaches[node] > 0; }
  // Its children that move geometry, or lead to some, or end a chain that does.
  const std::vector<int>& BranchesOf(int node) const { return branches_[node]; }

  // In model space, around the geometry that the node mostly moves. It may be empty.
  Box GeometryOf(int node) const { return matrices_[node] * rig_.part_boxes[node]; }
  glm::dvec3 TipOf(int node) const {
    return matrices_[node] * glm::dvec4(LocalTipOf(rig_, node), 1);
  }

 private:
  const Rig& rig_;
  std::vector<glm::dmat4> matrices_;
  std::vector<JointName> names_;
  std::vector<bool> props_;
  std::vector<std::vector<int>> branches_;
};

}  // namespace orrery::assets::retarget
