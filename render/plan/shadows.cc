#include "render/plan/shadows.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "render/plan/detail.h"
#include "render/plan/layers.h"
#include "render/plan/screen.h"

namespace orrery::render {
namespace {

// The first cascade covers at least this many metres of depth, and each goes this much further.
constexpr double kFirstDepth = 16;
constexpr double kDepthGrowth = 3;
// Room at a map's edge for snapping and filtering.
constexpr double kMargin = 1.04;

double RoundUp(double value, int steps_an_octave) {
  return std::exp2(std::ceil(std::log2(value) * steps_an_octave) / steps_an_octave);
}

bool IsFlat(const Extent& extent) {
  const glm::vec3 half = extent.half();
  return half.y <= 0.15F * std::max(half.x, half.z);
}

// The box around a landscape holds the camera, however high over the valley that is.
float DistanceTo(Extent extent) {
  if (IsFlat(extent)) extent.max.y = extent.min.y;
  return extent.Distance();
}

// Around the view between two depths. Its radius does not change as the camera turns.
Sphere SphereAround(const DrawList& list, double start, double end) {
  const double diagonal = std::hypot(1.0, list.aspect()) / 2;
  const double near_reach = list.camera.HeightAt(start) * diagonal;
  const double far_reach = list.camera.HeightAt(end) * diagonal;
  const double middle = std::min(
      end, (start + end + (far_reach * far_reach - near_reach * near_reach) / (end - start)) / 2);
  return {list.camera.forward() * middle, std::hypot(end - middle, far_reach)};
}

// In scene space, with the depth at which they end, or 0 if they hold all that is in view.
std::pair<std::vector<Sphere>, float> ChooseSpheres(const DrawList& list,
                                                    const PosedList& posed_list) {
  const glm::vec3 forward = list.camera.forward();
  Extent seen;
  float nearest = std::numeric_limits<float>::infinity();
  for (const PosedInstance& posed : posed_list.instances) {
    if (!posed.in_view) continue;
    seen.Include(posed.extent);
    nearest = std::min(nearest, DistanceTo(posed.extent));
  }
  const double radius = seen.empty() ? 0 : glm::length(seen.half());
  if (radius == 0) return {};

  const double farthest = std::min<double>(seen.Farthest(forward), list.camera.far);
  double start = 0;
  double end = RoundUp(std::max(kFirstDepth, 2.0 * nearest), 1);
  if (radius <= SphereAround(list, start, end).radius) {
    return {{{seen.center(), RoundUp(radius, 4)}}, 0};
  }
  std::vector<Sphere> spheres;
  while (start < farthest && spheres.size() < kMaxCascades) {
    spheres.push_back(SphereAround(list, start, end));
    start = std::exchange(end, end * kDepthGrowth);
  }
  return {spheres, start < farthest ? start : 0};
}

// On a CPU, filling the maps is most of a shadow's cost, so plain shading gets a quarter as much.
int MapSize(const DrawList& list) {
  const auto pixels = static_cast<unsigned>(std::max(list.width, list.height));
  const auto size = static_cast<int>(std::clamp(std::bit_ceil(pixels * 3 / 2), 512U, 2048U));
  return list.quality.shading == Shading::kPhysical ? size : size / 2;
}

// Moves the centre to a whole number of texels from the world's origin.
Cascade Snap(const Sphere& sphere, const glm::dmat3& to_sun_space, const glm::dvec3& eye,
             int map_size) {
  const auto radius = static_cast<float>(sphere.radius * kMargin);
  const double texel = 2.0 * radius / map_size;
  const glm::dvec3 eye_in_sun_space = to_sun_space * eye;
  const glm::dvec3 center = eye_in_sun_space + to_sun_space * sphere.center;
  return {glm::round(center / texel) * texel - eye_in_sun_space, radius};
}

// Level ground beneath all else shades nothing, and would fill every texel of every map.
float FloorHeight(const PosedList& posed_list) {
  float floor = std::numeric_limits<float>::infinity();
  for (const PosedInstance& posed : posed_list.instances)
    floor = std::min(floor, posed.extent.max.y);
  return floor;
}

void AddCasters(const DrawList& list, const PosedList& posed_list, const SunShadows& shadows,
                const Cascade& cascade, Batcher& batcher) {
  const float texel = 2 * cascade.radius / shadows.map_size;
  const glm::mat4 to_sun_space(shadows.to_sun_space);
  const bool sun_is_up = list.environment.sun.direction.y > 0;
  const float floor = FloorHeight(posed_list);
  int64_t spare_triangles = list.quality.triangle_budget;  // For casters that are out of view.
  for (const PosedInstance& posed : posed_list.instances) {
    const glm::vec3 half = posed.extent.half();
    if (MaxComponent(half) < texel) continue;
    if (sun_is_up && posed.extent.max.y == floor && half.y < texel) continue;
    for (const PosedPrimitive& primitive : posed_list.PrimitivesOf(posed)) {
      if (primitive.shape->primitive->topology != Topology::kTriangles) continue;
      if (LetsSunThrough(*primitive.shape->material)) continue;
      const Extent extent = to_sun_space * primitive.extent;
      const glm::vec3 gap = glm::abs(extent.center() - cascade.center) - extent.half();
      // However far towards the sun a caster is, its shadow arrives.
      if (std::max({gap.x, gap.y, extent.min.z - cascade.center.z}) > cascade.radius) continue;

      const int level = std::max(primitive.level, LevelWithin(primitive, texel));
      if (!primitive.in_view) spare_triangles -= primitive.shape->TrianglesAt(level);
      if (primitive.in_view || spare_triangles >= 0) batcher.Add(primitive, level, extent.min.z);
    }
  }
}

}  // namespace

SunShadows PlanSunShadows(const DrawList& list, const PosedList& posed_list, Batcher& batcher) {
  const glm::dvec3 beam = -glm::dvec3(list.environment.sun.direction);
  const glm::dmat3 to_sun_space = glm::transpose(glm::mat3_cast(Facing(beam)));
  const auto [spheres, fade_depth] = ChooseSpheres(list, posed_list);
  SunShadows shadows{
      .to_sun_space = to_sun_space, .map_size = MapSize(list), .fade_depth = fade_depth};
  for (const Sphere& sphere : spheres) {
    Cascade cascade = Snap(sphere, to_sun_space, list.camera.eye, shadows.map_size);
    AddCasters(list, posed_list, shadows, cascade, batcher);
    cascade.batches = batcher.TakeFrontToBack();
    shadows.cascades.push_back(std::move(cascade));
  }
  return shadows;
}

void PlanBlobs(const DrawList& list, const PosedList& posed_list, const glm::mat4& to_clip,
               std::vector<Blob>& blobs) {
  constexpr float kDarkness = 0.4F;
  constexpr float kLeastPixels = 3;
  if (list.instances.size() < 2) return;  // There is nothing to stand on.

  for (const PosedInstance& posed : posed_list.instances) {
    if (IsFlat(posed.extent)) continue;

    // The footprint over all clips, so that the blob keeps its size as the instance walks and
    // turns. Its height bounds it, since a clip that leaps or falls makes that footprint far too
    // large.
    const Instance& instance = list.instances[posed.instance];
    const glm::vec3 size = instance.model->rig.box.size() * glm::abs(instance.transform.scale);
    const float radius = std::min(0.55F * std::sqrt(size.x * size.z), 1.1F * posed.extent.half().y);
    const glm::vec3 center(posed.extent.center().x, posed.extent.min.y, posed.extent.center().z);
    const glm::vec3 reach(radius, radius * kBlobFlatness, radius);
    const glm::vec4 rectangle = OnScreen(to_clip, center, reach);
    if (!((rectangle.z - rectangle.x) * list.width / 2 >= kLeastPixels)) continue;

    const float haze_distance = list.environment.haze_distance;
    const float depth = glm::dot(center, glm::vec3(list.camera.forward()));
    const float haze = haze_distance > 0 ? depth / haze_distance : 0;
    blobs.push_back(
        {rectangle, center, radius, kDarkness * instance.tint.a * std::exp2(-haze * haze)});
  }
}

}  // namespace orrery::render
