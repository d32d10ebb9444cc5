// Under light from all round, a surface at some height darkens the floor over a distance of about
// that height. So the shadow is a sum of a few blurs, each of what lies below some height.

#include "render/plan/floor.h"

#include <algorithm>
#include <array>

namespace orrery::render {
namespace {

struct ShadowBand {
  float height;  // In floor radii.
  int blur;      // In texels.
  float darkness;
};

constexpr ShadowBand kShadowBands[] = {
    {0.015F, 1, 0.4F}, {0.06F, 2, 0.25F}, {0.2F, 5, 0.22F}, {0.9F, 11, 0.22F}};

// Averages each texel with those up to `reach` above and below it, and transposes the grid.
void BlurAndTranspose(std::vector<float>& grid, int reach, std::vector<float>& scratch) {
  std::array<float, kFloorTexels> sums{};
  const auto add_row = [&](int row, float weight) {
    if (row < 0 || row >= kFloorTexels) return;
    for (int x = 0; x < kFloorTexels; ++x) sums[x] += weight * grid[row * kFloorTexels + x];
  };
  const float weight = 1.0F / (2 * reach + 1);
  for (int y = 0; y < reach; ++y) add_row(y, weight);
  for (int y = 0; y < kFloorTexels; ++y) {
    add_row(y + reach, weight);
    for (int x = 0; x < kFloorTexels; ++x) scratch[x * kFloorTexels + y] = sums[x];
    add_row(y - reach, -weight);
  }
  grid.swap(scratch);
}

}  // namespace

std::optional<Floor> PlanFloor(const DrawList& list, const PosedList& posed_list,
                               Batcher& batcher) {
  const Environment& environment = list.environment;
  Floor floor{environment.floor_center - list.camera.eye,
              static_cast<float>(environment.floor_radius)};
  const bool from_above = list.camera.projection == Projection::kPerspective
                              ? floor.center.y < 0
                              : list.camera.forward().y < 0;
  if (list.output != Output::kColor || floor.radius <= 0 || !from_above) return std::nullopt;

  for (const PosedInstance& posed : posed_list.instances) {
    for (const PosedPrimitive& primitive : posed_list.PrimitivesOf(posed)) {
      batcher.Add(primitive, primitive.level, primitive.extent.min.y);
    }
  }
  floor.batches = batcher.TakeFrontToBack();
  return floor;
}

std::vector<float> ContactShadow(std::span<const float> heights) {
  // Three boxes in each direction come close to a Gaussian.
  constexpr int kBlurPasses = 6;
  std::vector<float> darkness(heights.size());
  std::vector<float> cover(heights.size());
  std::vector<float> scratch(heights.size());
  for (const ShadowBand& band : kShadowBands) {
    std::ranges::transform(heights, cover.begin(),
                           [&](float height) { return std::max(1 - height / band.height, 0.0F); });
    for (int pass = 0; pass < kBlurPasses; ++pass) BlurAndTranspose(cover, band.blur, scratch);
    for (size_t i = 0; i < darkness.size(); ++i) {
      darkness[i] += (1 - darkness[i]) * band.darkness * cover[i];
    }
  }
  return darkness;
}

}  // namespace orrery::render
