#pragma once

#include <cstdint>
#include <map>
#include <utility>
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

  struct SolidsFirst {
    std::vector<uint32_t> indices;
    size_t solid_indices = 0;
  };

  // It points to both.
  static Shape Of(const Primitive& primitive, const Material& material);

  int level_count() const { return 1 + static_cast<int>(primitive->levels.size()); }
  const std::vector<uint32_t>& IndicesAt(int level) const {
    return level == 0 ? primitive->indices : primitive->levels[level - 1].indices;
  }
  // A level's indices as PutSolidsFirst orders them. They are found when they are first asked for.
  const SolidsFirst& SolidsFirstAt(int level) const;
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
  // For each level, the width of the triangles that most of its surface is made of.
  std::vector<float> triangle_sizes;
  bool faceted = false;  // Each triangle has about one normal and one colour.

  // These are set only for a shape of a proxy.
  bool is_proxy = false;
  std::vector<std::pair<uint32_t, uint32_t>>
      vertex_ranges;    // For each level: its first and its end.
  bool closed = false;  // Its front faces alone fill its outline.

  mutable std::map<int, SolidsFirst> solids_by_level;  // Kept by SolidsFirstAt.
};

}  // namespace orrery::render
