#include "render/plan/detail.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace orrery::render {
namespace {

// Over budget, the error allowed on screen is found to within a few percent, between these bounds.
// So it follows a scene smoothly, and the instances do not all change level in one frame. Past a
// sixteenth of the picture, losing far things does less harm than mangling near ones.
constexpr float kLeastPixels = 0.05F;
constexpr float kMostShareOfPicture = 1.0F / 16;
constexpr int kBisections = 8;

int64_t TrianglesInView(std::span<const PosedPrimitive> primitives) {
  int64_t triangles = 0;
  for (const PosedPrimitive& primitive : primitives) {
    if (primitive.in_view) triangles += primitive.shape->TrianglesAt(primitive.level);
  }
  return triangles;
}

// A triangle costs as much as many pixels, so a proxy strays further rather than have ones that are
// hardly wider than a pixel.
int LevelFor(const PosedPrimitive& primitive, float pixels) {
  constexpr float kMostExcess = 2.5F;
  constexpr float kWideEnoughPixels = 2.5F;
  int level = LevelWithin(primitive, pixels * primitive.pixel_size);
  if (!primitive.shape->is_proxy) return level;
  const int coarsest = LevelWithin(primitive, kMostExcess * pixels * primitive.pixel_size);
  const float narrowest =
      std::min(1 + pixels, kWideEnoughPixels) * primitive.pixel_size / primitive.scale;
  while (level < coarsest && primitive.shape->triangle_sizes[level] < narrowest) ++level;
  return level;
}

// Returns whether those in view are then within the budget.
bool SetLevels(const DrawList& list, float pixels, PosedList& posed_list) {
  for (PosedPrimitive& primitive : posed_list.primitives) {
    primitive.level = LevelFor(primitive, pixels);
  }
  return TrianglesInView(posed_list.primitives) <= list.quality.triangle_budget;
}

// About the fewest pixels of error that bring a list within its budget, or else the most allowed.
float PixelsForBudget(const DrawList& list, PosedList& posed_list) {
  float too_few = std::max(list.quality.detail_pixels, kLeastPixels);
  float enough = std::max(list.height * kMostShareOfPicture, too_few);
  for (int i = 0; i < kBisections; ++i) {
    const float middle = std::sqrt(too_few * enough);
    (SetLevels(list, middle, posed_list) ? enough : too_few) = middle;
  }
  return enough;
}

// Whether posing again with this much error allowed could turn a fair share of the list into
// proxies.
bool MayGainProxies(const DrawList& list, float pixels, const PosedList& posed_list) {
  if (list.output != Output::kColor || pixels < 2 * list.quality.detail_pixels) return false;
  int64_t triangles = 0;
  for (const PosedPrimitive& primitive : posed_list.primitives) {
    if (!primitive.shape->is_proxy) triangles += primitive.shape->TrianglesAt(primitive.level);
  }
  return triangles > list.quality.triangle_budget / 20;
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

int PoseWithinBudget(const DrawList& list, PosedList& posed_list, std::vector<glm::vec4>& palette) {
  PoseList(list, list.quality.detail_pixels, posed_list, palette);
  if (SetLevels(list, list.quality.detail_pixels, posed_list)) return 0;

  float pixels = PixelsForBudget(list, posed_list);
  if (MayGainProxies(list, pixels, posed_list)) {
    PoseList(list, pixels, posed_list, palette);
    pixels = PixelsForBudget(list, posed_list);
  }
  return SetLevels(list, pixels, posed_list) ? 0 : DropSmallest(list, posed_list);
}

int LevelWithin(const PosedPrimitive& primitive, float tolerance) {
  const std::vector<LevelOfDetail>& levels = primitive.shape->primitive->levels;
  int level = 0;
  while (level < std::ssize(levels) && levels[level].error * primitive.scale < tolerance) ++level;
  return level;
}

}  // namespace orrery::render
