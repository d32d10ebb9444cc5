#pragma once

#include <span>
#include <utility>
#include <vector>

#include "sim/model/compile/asset.h"

namespace orrery::assets {

// How the nodes of a clip file stand to those of a model, by their names.
struct JointMatch {
  // Whether copying the keys gives the file's poses, but for rounding.
  bool IsExact() const;

  // The model's nodes, as they are to be if the keys are copied. Where the file animates a further
  // node between a joint and its parent, they have gained that node, with no effect at rest.
  std::vector<Asset::Node> model_nodes;

  // For each node of the clip file.
  std::vector<int> nodes;      // The model's, or kNone.
  std::vector<bool> animated;  // Whether it has keys, other than for morph weights.
  // Whether it only holds the skeleton, as Blender's "Armature" does, and never moves it.
  std::vector<bool> containers;
  // Whether it is matched and no container, and all its matched ancestors are containers.
  std::vector<bool> tops;
  // Whether it has another parent in the model, or another offset from it.
  std::vector<bool> unlike;

  int keyed_count = 0;       // How many nodes have keys of any kind.
  std::vector<int> missing;  // Those of them that have no match, and were not meant to have none.
  int bone_count = 0;        // How many offsets could be compared.
  float unit_ratio = 1;      // How much longer the model's are.
  // Whether the joints have the same parents, and most bones roughly the same offsets.
  bool is_close = true;
};

// Takes the pairs in `given`, of which the second may be kNone. Then it matches by name, or else by
// name without letter case and namespace ("mixamorig:Hips" is "hips"). Where a joint and a mesh
// share a name, joint goes with joint.
JointMatch MatchJoints(const Asset& source, const Asset& model,
                       std::span<const std::pair<int, int>> given);

// Calls visit(ancestor) from a node's parent upwards, for as long as it returns true. A cycle is
// left for CompileModel to refuse.
void ForEachAncestor(std::span<const Asset::Node> nodes, int node, const auto& visit) {
  for (size_t steps = 0; steps < nodes.size(); ++steps) {
    node = nodes[node].parent;
    if (node == kNone || !visit(node)) return;
  }
}

}  // namespace orrery::assets
