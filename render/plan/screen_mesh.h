#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/float4.h"
#include "render/plan/plan.h"

namespace orrery::render {

// The triangles of a plan that has few, posed and projected on the CPU. They tell a software device
// which pixels and which triangles it can skip, at a small fraction of what those would cost it.
class ScreenMesh {
 public:
  struct Triangle {
    float Area() const;

    // In pixels from the top left, and then a depth from -1 to 1. They run from +X towards +Y.
    Float4 a, b, c;
    Float4 min, max;
    std::array<uint32_t, 3> vertices;  // Of its shape, in the shape's order.
  };

  // The triangles of one copy of a batch's shape.
  struct Copy {
    const Batch* batch;
    int index;  // Among the plan's copies.
    size_t first_triangle;
    size_t end_triangle;
  };

  // The side of a tile, in pixels.
  static constexpr int kTileSize = 16;

  // Returns false, and leaves nothing of use, if the plan has many triangles, lines, points or
  // dual quaternions, or if the near plane cuts it. The plan must outlast the mesh's use.
  bool Project(const DrawList& list, const Plan& plan);

  // Runs of tiles, each one tile high, outside which no triangle shows.
  std::vector<Rectangle> CoveredTiles() const;

  const glm::ivec2& size() const { return size_; }

  // Those of opaque batches come first, without the faces that OpenGL would cull.
  const std::vector<Triangle>& triangles() const { return triangles_; }
  const std::vector<Copy>& opaque_copies() const { return opaque_copies_; }

 private:
  bool ProjectVertices(const Plan& plan, const Batch& batch, const ShapeCopy& copy);
  void AddTriangles(const Batch& batch, bool opaque);

  glm::ivec2 size_{0};
  std::vector<Triangle> triangles_;
  std::vector<Copy> opaque_copies_;

  // Of the copy at hand.
  std::vector<glm::mat4> joints_;
  std::vector<Float4> points_;
};

}  // namespace orrery::render
