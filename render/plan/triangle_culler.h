#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/culled_batches.h"
#include "render/plan/float4.h"
#include "render/plan/occlusion_buffer.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// Leaves out the triangles of proxies that face away or are hidden behind other proxies. In a dense
// crowd that is most of them, and to find one costs far less than a software device takes to draw
// it. It goes from front to back in slices, so that the device can draw one while the next is
// culled.
class TriangleCuller {
 public:
  // Whether proxies overlap enough to repay the work. An anti-aliased picture is never culled,
  // because it shows what lies in gaps narrower than a pixel.
  static bool IsWorthwhile(const DrawList& list, const PosedList& posed_list);

  // Starts on `batches`, which are opaque ones of the plan, and returns those that will be in no
  // slice. The plan and the batches must last until the final slice.
  std::vector<Batch> Begin(const DrawList& list, const Plan& plan, std::span<const Batch> batches);
  // It lasts until the next call. Null when there are no more.
  const CulledBatches* NextSlice();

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
  CulledBatches slice_;
  // Kept for their memory.
  std::vector<glm::mat4> joints_;
  std::vector<Float4> points_;
  std::vector<uint32_t> facing_;
};

}  // namespace orrery::render
