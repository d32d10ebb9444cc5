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

int64_t TrianglesInView(std::span<const PosedPrimitive> primitives) {
  int64_t triangles = 0;
  for (const PosedPrimitive& primitive : primitives) {
    if (primitive.in_view) triangles += primitive.shape->TrianglesAt(primitive.level);
  }
  return triangles;
}

void SetLevels(const DrawList& list, float pixels, PosedList& posed_list) {
  for (PosedPrimitive& primitive : posed_list.primitives) {
    primitive.level = LevelWithin(primitive, pixels * PixelSize(list, primitive.extent));
  }
}

// Keeps the instances that are largest on screen, as many as fit.
int DropSmallest(const DrawList& list, PosedList& posed_list) {
  std::ranges::stable_sort(posed_list.instances, std::greater(), [&](const PosedInstance& posed) {
    return glm::length(posed.extent.half()) / PixelSize(list, posed.extent);
  });
  int64_t triangles = 0;
  int dropped = 0;
  std::erase_if(posed_list.instances, [&](const PosedInstance& posed) {
    if (!posed.in_view) return false;
    const bool largest = triangles == 0;
    triangles += TrianglesInView(posed_list.PrimitivesOf(posed));
    if (largest || triangles <= list.quality.triangle_budget) return false;
    ++dropped;
    return true;
  });
  return dropped;
}

}  // namespace

int ChooseDetail(const DrawList& list, PosedList& posed_list) {
  const auto fits = [&] {
    return TrianglesInView(posed_list.primitives) <= list.quality.triangle_budget;
  };
  float pixels = list.quality.detail_pixels;
  SetLevels(list, pixels, posed_list);
  // Past a sixteenth of the picture, losing far things does less harm than mangling near ones.
  while (!fits() && pixels < list.height / 16.0F) {
    pixels = std::max(pixels * kGrowth, kFirstPixels);
    SetLevels(list, pixels, posed_list);
  }
  return fits() ? 0 : DropSmallest(list, posed_list);
}

int LevelWithin(const PosedPrimitive& primitive, float tolerance) {
  const std::vector<LevelOfDetail>& levels = primitive.shape->primitive->levels;
  int level = 0;
  while (level < std::ssize(levels) && levels[level].error * primitive.scale < tolerance) ++level;
  return level;
}

}  // namespace orrery::render
