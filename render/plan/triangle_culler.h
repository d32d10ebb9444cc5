#pragma once

#include <cstdint>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/float4.h"
#include "render/plan/occlusion_buffer.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// The triangles of one copy that can be seen, laid out as OpenGL reads an indirect draw.
struct PartialDraw {
  uint32_t index_count = 0;
  uint32_t copy_count = 1;
  uint32_t first_index = 0;
  uint32_t base_vertex = 0;
  uint32_t copy = 0;
};

// Leaves out the triangles of proxies that face away or are hidden behind other proxies. In a dense
// crowd that is most of them, and to find one costs far less than a software device takes to draw
// it. It goes from front to back in slices, so that the device can draw one while the next is
// culled.
class TriangleCuller {
 public:
  struct Slice {
    std::vector<Batch> batches;  // Each has `copy_count` of the draws, from its `first_draw`.
    std::vector<PartialDraw> draws;
    std::vector<uint32_t> indices;
  };

  // Whether proxies overlap enough to repay the work. An anti-aliased picture is never culled,
  // because it shows what lies in gaps narrower than a pixel.
  static bool IsWorthwhile(const DrawList& list, const PosedList& posed_list);

  // Starts on the plan's opaque batches, and returns those that will be in no slice. The plan must
  // last until the final slice.
  std::vector<Batch> Begin(const DrawList& list, const Plan& plan);
  // It lasts until the next call. Null when there are no more.
  const Slice* NextSlice();

  // Whether the slices so far hide all of it.
  bool Hides(const Blob& blob) const;

 private:
  struct Copy {
    float depth;
    const Batch* batch;
    PartialDraw draw;
  };

  void SetView(const DrawList& list);
  // Sets `points_` to the vertices of the batch's level. Returns false if one is too near the eye.
  bool Project(const Batch& batch, const ShapeCopy& copy);
  void AddVisibleTriangles(const Batch& batch);

  const Plan* plan_ = nullptr;
  std::vector<Copy> copies_;  // From front to back.
  size_t next_copy_ = 0;
  glm::mat4 to_grid_{1};  // From scene space. Only x and y are to be divided by w.
  glm::vec2 clip_to_grid_{1};
  OcclusionBuffer buffer_;
  Slice slice_;
  // Kept for their memory.
  std::vector<glm::mat4> joints_;
  std::vector<Float4> points_;
  std::vector<uint32_t> facing_;
};

}  // namespace orrery::render
