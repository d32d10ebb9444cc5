#include "render/plan/detail.h"

#include <algorithm>
#include <functional>

namespace orrery::render {
namespace {

// Over budget, the error allowed on screen starts here at least, and grows by this factor.
constexpr float kFirstPixels = 0.25F;
constexpr float kGrowth = 1.5F;

// Metres for each pixel, at the nearest point of `extent`.
float PixelSize(const DrawList& list, const Extent& extent) {
  const double distance = std::max<double>(extent.Distance(), list.camera.near);
  return static_cast<float>(list.camera.HeightAt(distance) / list.height);
}

int64_t TrianglesInView(std::span<const Placement> placements) {
  int64_t triangles = 0;
  for (const Placement& placement : placements) {
    if (placement.in_view) triangles += placement.shape->TrianglesAt(placement.level);
  }
  return triangles;
}

void SetLevels(const DrawList& list, float pixels, Stage& stage) {
  for (Placement& placement : stage.placements) {
    placement.level = LevelWithin(placement, pixels * PixelSize(list, placement.extent));
  }
}

// Keeps the figures that are largest on screen, as many as fit.
int DropSmallest(const DrawList& list, Stage& stage) {
  std::ranges::stable_sort(stage.figures, std::greater(), [&](const Figure& figure) {
    return glm::length(figure.extent.half()) / PixelSize(list, figure.extent);
  });
  int64_t triangles = 0;
  int dropped = 0;
  std::erase_if(stage.figures, [&](const Figure& figure) {
    if (!figure.in_view) return false;
    const bool largest = triangles == 0;
    triangles += TrianglesInView(stage.PlacementsOf(figure));
    if (largest || triangles <= list.quality.triangle_budget) return false;
    ++dropped;
    return true;
  });
  return dropped;
}

}  // namespace

int ChooseDetail(const DrawList& list, Stage& stage) {
  const auto fits = [&] {
    return TrianglesInView(stage.placements) <= list.quality.triangle_budget;
  };
  float pixels = list.quality.detail_pixels;
  SetLevels(list, pixels, stage);
  // Past a sixteenth of the picture, losing far things does less harm than mangling near ones.
  while (!fits() && pixels < list.height / 16.0F) {
    pixels = std::max(pixels * kGrowth, kFirstPixels);
    SetLevels(list, pixels, stage);
  }
  return fits() ? 0 : DropSmallest(list, stage);
}

int LevelWithin(const Placement& placement, float tolerance) {
  const std::vector<LevelOfDetail>& levels = placement.shape->primitive->levels;
  int level = 0;
  while (level < std::ssize(levels) && levels[level].error * placement.scale < tolerance) ++level;
  return level;
}

}  // namespace orrery::render
