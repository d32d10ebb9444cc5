#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include <vector>

#include "assets/import/fbx/object_graph.h"
#include "assets/import/fbx/property.h"
#include "sim/math/transform.h"
#include "sim/model/mesh.h"

namespace orrery::assets::fbx {

// The scene's Models, which are what we call nodes. A parent comes before its children.
struct Hierarchy {
  std::vector<const Object*> models;
  std::vector<int> parents;
  absl::flat_hash_map<const Object*, int> indices;
};

absl::StatusOr<Hierarchy> ReadHierarchy(const ObjectGraph& graph);

// A node's transform relative to its parent, without FBX's pivots and offsets.
struct LocalTransform {
  // A node may escape its parent's scale, as Maya's joints do. If that scale is uneven, no one
  // transform can say so: this one, a scale only, comes between the two.
  glm::dvec3 compensation{1};
  Transform local;
};

// Evaluates FBX's chain of offsets, pivots and rotations for every node through one take.
class TakeEvaluator {
 public:
  TakeEvaluator(const Hierarchy& hierarchy, const Take& take);

  struct Node {
    enum class Inheritance { kScaleByAxis, kWhole, kNoScale };

    Property translation;
    Property rotation;
    Property scaling;
    int parent = kNone;
    Inheritance inheritance = Inheritance::kWhole;
    int rotation_order = 0;
    glm::dquat pre_rotation{1, 0, 0, 0};
    glm::dquat post_rotation{1, 0, 0, 0};
    glm::dvec3 rotation_offset{0};
    glm::dvec3 rotation_pivot{0};
    glm::dvec3 scaling_offset{0};
    glm::dvec3 scaling_pivot{0};
  };

  const Node& node(int index) const { return nodes_[index]; }
  LocalTransform Evaluate(int index, double time) const;
  // The times between which a node's LocalTransform is smooth.
  std::vector<double> Corners(int index) const;

 private:
  // A node's scale along its own axes, and the part of it that comes from its ancestors.
  struct Scales {
    glm::dvec3 whole{1};
    glm::dvec3 inherited{1};
  };

  Scales ScalesOf(int index, double time) const;

  std::vector<Node> nodes_;
};

}  // namespace orrery::assets::fbx
