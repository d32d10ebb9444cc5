#include "render/plan/batcher.h"

#include <algorithm>
#include <tuple>

namespace orrery::render {

bool Batcher::IsBlended(const Placement& placement) const {
  return placement.shape->material->alpha_mode == AlphaMode::kBlend || IsFaded(placement);
}

bool Batcher::IsFaded(const Placement& placement) const {
  return list_.instances[placement.instance].tint.a < 1;
}

// The near plane may cut a solid open, and joints that travel as matrices may turn it inside out.
bool Batcher::HidesInsides(const Placement& placement) const {
  return placement.shape->IsOpaqueOnBothSides() && !IsFaded(placement) &&
         placement.joint_format != JointFormat::kMatrix &&
         placement.extent.Nearest(list_.camera.forward()) > list_.camera.near;
}

void Batcher::Add(const Placement& placement, int level, float depth) {
  const uint32_t state =
      level << 6 | HidesInsides(placement) << 5 | static_cast<int>(placement.joint_format) << 3 |
      (placement.morph_count > 0) << 2 | placement.mirrored << 1 | IsFaded(placement);
  items_.push_back({&placement, state, level, depth});
}

// Ties go by the list's order and never by where a shape is in memory, so that surfaces in the same
// place come out the same in every picture.
std::vector<Batch> Batcher::TakeFrontToBack() {
  std::ranges::sort(items_, {}, [](const Item& item) {
    return std::tuple(item.placement->shape, item.state, item.depth, item.placement);
  });
  const int first_copy = static_cast<int>(copies_.size());
  std::vector<Batch> batches = Take();
  std::ranges::sort(batches, {}, [&](const Batch& batch) {
    const Item& nearest = items_[batch.first_copy - first_copy];
    return std::tuple(nearest.depth, nearest.placement);
  });
  items_.clear();
  return batches;
}

std::vector<Batch> Batcher::TakeBackToFront() {
  std::ranges::sort(items_, {},
                    [](const Item& item) { return std::tuple(-item.depth, item.placement); });
  std::vector<Batch> batches = Take();
  items_.clear();
  return batches;
}

std::vector<Batch> Batcher::Take() {
  std::vector<Batch> batches;
  uint32_t state = 0;
  for (const Item& item : items_) {
    const Placement& placement = *item.placement;
    if (batches.empty() || batches.back().shape != placement.shape || state != item.state) {
      state = item.state;
      batches.push_back({.instance = placement.instance,
                         .shape = placement.shape,
                         .level = item.level,
                         .joint_format = placement.joint_format,
                         .morphed = placement.morph_count > 0,
                         .mirrored = placement.mirrored,
                         .faded = IsFaded(placement),
                         .hides_insides = HidesInsides(placement),
                         .first_copy = static_cast<int>(copies_.size())});
    }
    ++batches.back().copy_count;
    const glm::mat4 rows = glm::transpose(placement.matrix);
    copies_.push_back({.rows = {rows[0], rows[1], rows[2]},
                       .tint = list_.instances[placement.instance].tint,
                       .first_joint = placement.first_joint,
                       .first_morph = placement.first_morph,
                       .morph_count = placement.morph_count,
                       .number = placement.instance + 1});
  }
  return batches;
}

}  // namespace orrery::render
