#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "render/plan/culled_batches.h"
#include "render/plan/occlusion_buffer.h"
#include "render/plan/screen_mesh.h"

namespace orrery::render {

// Leaves out the triangles that are hidden at every sample of an anti-aliased picture, which
// therefore does not change. llvmpipe needs this, because with several samples it shades a fragment
// even when the depth test has failed.
class SampleCuller {
 public:
  // Whether the mesh's triangles overlap enough to repay the work. `tiles` are its covered ones.
  static bool IsWorthwhile(const ScreenMesh& mesh, std::span<const Rectangle> tiles);

  // What remains of the plan's opaque batches, in their order. It lasts until the next call.
  // `samples` are the device's places within a pixel, from 0 to 1.
  const CulledBatches& Cull(const ScreenMesh& mesh, std::span<const glm::vec2> samples);

 private:
  struct Candidate {
    float depth;  // Of its nearest corner.
    uint32_t triangle;
    bool occludes;
  };

  void SortFromFrontToBack(const ScreenMesh& mesh);
  void FindVisible(const ScreenMesh& mesh, std::span<const glm::vec2> samples);

  std::vector<Candidate> candidates_;
  std::vector<OcclusionBuffer> buffers_;  // For each sample of a pixel.
  std::vector<bool> visible_;             // For each triangle.
  CulledBatches result_;
};

}  // namespace orrery::render
