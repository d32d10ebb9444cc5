#pragma once

#include <cstdint>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// Gathers posed primitives and turns them into as few draw calls as their order allows.
class Batcher {
 public:
  // Batches' copies are appended to `copies`.
  Batcher(const DrawList& list, std::vector<ShapeCopy>& copies) : list_(list), copies_(copies) {}

  bool IsBlended(const PosedPrimitive& primitive) const;

  // The posed primitive must last until it is taken.
  void Add(const PosedPrimitive& primitive, int level, float depth,
           ShadingRate shading_rate = ShadingRate::kPixel);

  // Each takes all that was added. The first makes one batch of all that can share one, with the
  // least depth first among batches and within each. The second keeps strictly to depth.
  std::vector<Batch> TakeFrontToBack();
  std::vector<Batch> TakeBackToFront();

 private:
  struct Item {
    const PosedPrimitive* primitive;
    uint32_t state;  // With the shape, all that copies in one batch have in common.
    int level;
    float depth;
    ShadingRate shading_rate;
  };

  bool IsFaded(const PosedPrimitive& primitive) const;
  bool HidesInsides(const PosedPrimitive& primitive) const;
  std::vector<Batch> Take();

  const DrawList& list_;
  std::vector<ShapeCopy>& copies_;
  std::vector<Item> items_;
};

}  // namespace orrery::render
