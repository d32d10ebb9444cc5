#pragma once

#include <cstdint>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/placement.h"
#include "render/plan/plan.h"

namespace orrery::render {

// Gathers placements and turns them into as few draw calls as their order allows.
class Batcher {
 public:
  // Batches' copies are appended to `copies`.
  Batcher(const DrawList& list, std::vector<Copy>& copies) : list_(list), copies_(copies) {}

  bool IsBlended(const Placement& placement) const;

  // The placement must last until it is taken.
  void Add(const Placement& placement, int level, float depth);

  // Each takes all that was added. The first makes one batch of all that can share one, with the
  // least depth first among batches and within each. The second keeps strictly to depth.
  std::vector<Batch> TakeFrontToBack();
  std::vector<Batch> TakeBackToFront();

 private:
  struct Item {
    const Placement* placement;
    uint32_t state;  // With the shape, all that copies in one batch have in common.
    int level;
    float depth;
  };

  bool IsFaded(const Placement& placement) const;
  bool HidesInsides(const Placement& placement) const;
  std::vector<Batch> Take();

  const DrawList& list_;
  std::vector<Copy>& copies_;
  std::vector<Item> items_;
};

}  // namespace orrery::render
