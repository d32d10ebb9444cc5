#pragma once

#include <vector>

#include "render/plan/extent.h"
#include "sim/model/model.h"

namespace orrery::render {

// A primitive, measured. Level 0 is its own indices, and level 1 the first of its `levels`.
struct Shape {
  struct JointExtent {
    int joint = 0;
    Extent extent;  // In the bind pose, around every vertex that the joint moves at all.
  };

  int level_count() const { return 1 + static_cast<int>(primitive->levels.size()); }
  const std::vector<uint32_t>& IndicesAt(int level) const {
    return level == 0 ? primitive->indices : primitive->levels[level - 1].indices;
  }
  // A line or a point counts as a triangle.
  int64_t TrianglesAt(int level) const;
  bool IsOpaqueOnBothSides() const {
    return material->double_sided && material->alpha_mode == AlphaMode::kOpaque &&
           !material->Transmits();
  }

  const Primitive* primitive = nullptr;
  const Material* material = nullptr;
  int influences = 0;  // The most joints that move any one vertex.
  Extent extent;
  std::vector<JointExtent> joint_extents;
  std::vector<float> morph_reaches;  // How far each target moves a vertex at a weight of 1.
};

// What is worked out once about a model, to draw it. It points into the model.
struct ModelInfo {
  // A shape at a node.
  struct Piece {
    int shape = 0;
    int node = 0;
    int skin = kNone;
  };

  explicit ModelInfo(const Model& model, int variant = kNone);

  const Model* model;
  std::vector<Shape> shapes;
  std::vector<Piece> pieces;  // Those of one skin stand together.
  std::vector<glm::mat4> rest_matrices;
};

}  // namespace orrery::render
