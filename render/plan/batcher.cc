#include "render/plan/batcher.h"

#include <algorithm>
#include <tuple>

#include "render/plan/layers.h"

namespace orrery::render {

bool Batcher::IsBlended(const PosedPrimitive& primitive) const {
  return primitive.shape->material->alpha_mode == AlphaMode::kBlend || IsFaded(primitive) ||
         IsGlass(list_, *primitive.shape);
}

bool Batcher::IsFaded(const PosedPrimitive& primitive) const {
  return list_.instances[primitive.instance].tint.a < 1;
}

// The near plane may cut a solid open, and joints that travel as matrices may turn it inside out.
bool Batcher::HidesInsides(const PosedPrimitive& primitive) const {
  return primitive.shape->IsOpaqueOnBothSides() && !IsFaded(primitive) &&
         IsConformal(primitive.joint_format) &&
         primitive.extent.Nearest(list_.camera.forward()) > list_.camera.near;
}

void Batcher::Add(const PosedPrimitive& primitive, int level, float depth,
                  ShadingRate shading_rate) {
  const uint32_t state =
      level << 9 | static_cast<int>(shading_rate) << 7 | HidesInsides(primitive) << 6 |
      static_cast<int>(primitive.joint_format) << 3 | (primitive.morph_count > 0) << 2 |
      primitive.mirrored << 1 | IsFaded(primitive);
  items_.push_back({&primitive, state, level, depth, shading_rate});
}

// Ties go by the list's order and never by where a shape is in memory, so that surfaces in the same
// place come out the same in every picture.
std::vector<Batch> Batcher::TakeFrontToBack() {
  std::ranges::sort(items_, {}, [](const Item& item) {
    return std::tuple(item.primitive->shape, item.state, item.depth, item.primitive);
  });
  const int first_copy = static_cast<int>(copies_.size());
  std::vector<Batch> batches = Take();
  std::ranges::sort(batches, {}, [&](const Batch& batch) {
    const Item& nearest = items_[batch.first_copy - first_copy];
    return std::tuple(nearest.depth, nearest.primitive);
  });
  items_.clear();
  return batches;
}

std::vector<Batch> Batcher::TakeBackToFront() {
  std::ranges::sort(items_, {},
                    [](const Item& item) { return std::tuple(-item.depth, item.primitive); });
  std::vector<Batch> batches = Take();
  items_.clear();
  return batches;
}

std::vector<Batch> Batcher::Take() {
  std::vector<Batch> batches;
  uint32_t state = 0;
  for (const Item& item : items_) {
    const PosedPrimitive& primitive = *item.primitive;
    if (batches.empty() || batches.back().shape != primitive.shape || state != item.state) {
      state = item.state;
      batches.push_back({.instance = primitive.instance,
                         .shape = primitive.shape,
                         .level = item.level,
                         .joint_format = primitive.joint_format,
                         .shading_rate = item.shading_rate,
                         .morphed = primitive.morph_count > 0,
                         .mirrored = primitive.mirrored,
                         .faded = IsFaded(primitive),
                         .hides_insides = HidesInsides(primitive),
                         .first_copy = static_cast<int>(copies_.size())});
    }
    ++batches.back().copy_count;
    const glm::mat4 rows = glm::transpose(primitive.matrix);
    copies_.push_back({.rows = {rows[0], rows[1], rows[2]},
                       .tint = list_.instances[primitive.instance].tint,
                       .first_joint = primitive.first_joint,
                       .first_morph = primitive.first_morph,
                       .morph_count = primitive.morph_count,
                       .number = primitive.instance + 1});
  }
  return batches;
}

}  // namespace orrery::render
