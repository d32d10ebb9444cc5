#include "assets/retarget/humanoid/joint_tree.h"

#include <algorithm>

#include "assets/retarget/humanoid/geometry.h"
#include "sim/model/baked.h"

namespace orrery::assets::retarget {

std::vector<bool> SkinJointsOf(const Model& model) {
  std::vector<bool> joints(model.rig.skeleton.size());
  for (const Skin& skin : model.skins) {
    for (const int joint : skin.joints) joints[joint] = true;
  }
  return joints;
}

bool IsBeneath(const Rig& rig, int node, int ancestor) {
  return ancestor != kNone && node > ancestor && node < rig.baked->subtree_ends[ancestor];
}

glm::dvec3 LocalTipOf(const Rig& rig, int node) {
  const Box& box = rig.part_boxes[node];
  return box.empty() ? glm::dvec3(0) : 2.0 * box.center();
}

JointTree::JointTree(const Model& model, std::span<const NodeTransform> locals)
    : rig_(model.rig),
      matrices_(ModelMatrices(rig_.skeleton, locals)),
      props_(size()),
      branches_(size()) {
  for (const std::string& name : rig_.skeleton.names) names_.push_back(JointName::Parse(name));

  const std::vector<bool> joints = SkinJointsOf(model);
  for (const Part& part : model.parts) {
    props_[part.node] =
        !model.skins.empty() && !joints[part.node] && !IsBeneath(part.node + 1, part.node);
  }
  // A skeleton with next to no geometry, as in a clip file, has no other way to show what matters.
  constexpr int kFewestBodyParts = 8;
  const auto moving =
      std::ranges::count_if(rig_.node_reaches, [](float reach) { return reach > 0; });
  std::vector<bool> leads_to_geometry(size(), moving < kFewestBodyParts);
  for (int node = size() - 1; node >= 0; --node) {
    if (MovesGeometry(node)) leads_to_geometry[node] = true;
    if (leads_to_geometry[node] && ParentOf(node) != kNone)
      leads_to_geometry[ParentOf(node)] = true;
  }
  for (int node = 0; node < size(); ++node) {
    const int parent = ParentOf(node);
    if (parent != kNone && !props_[node] && (leads_to_geometry[node] || MovesGeometry(parent))) {
      branches_[parent].push_back(node);
    }
  }
}

int JointTree::CommonAncestor(int a, int b) const {
  while (a != kNone && a != b && !IsBeneath(b, a)) a = ParentOf(a);
  return a;
}

}  // namespace orrery::assets::retarget
