#pragma once

#include <cstdint>
#include <vector>

#include "render/plan/plan.h"

namespace orrery::render {

// The triangles of one copy that can be seen, laid out as OpenGL reads an indirect draw.
struct PartialDraw {
  uint32_t index_count = 0;
  uint32_t copy_count = 1;
  uint32_t first_index = 0;
  uint32_t base_vertex = 0;
  uint32_t copy = 0;
};

// Batches that draw only some of their shapes' triangles.
struct CulledBatches {
  std::vector<Batch> batches;  // Each has `copy_count` of the draws, from its `first_draw`.
  std::vector<PartialDraw> draws;
  std::vector<uint32_t> indices;
};

}  // namespace orrery::render
