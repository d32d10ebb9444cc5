#include "render/plan/shadows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "render/plan/detail.h"
#include "render/plan/ground.h"
#include "render/plan/layers.h"

namespace orrery::render {
namespace {

// The first cascade covers at least this many metres of depth, and each goes this much further.
constexpr double kFirstDepth = 16;
constexpr double kDepthGrowth = 3;
// Room at a map's edge for snapping and filtering.
constexpr double kMargin = 1.04;
// A proxy's error is mostly of its colours, which a shadow lacks.
constexpr float kProxyErrorTexels = 4;
// A caster that is narrower on screen casts no shadow.
constexpr float kLeastCasterPixels = 6;

double RoundUp(double value, int steps_an_octave) {
  return std::exp2(std::ceil(std::log2(value) * steps_an_octave) / steps_an_octave);
}

// The box around a landscape holds the camera, however high over the valley that is.
float DistanceTo(Extent extent) {
  if (extent.IsFlat()) extent.max.y = extent.min.y;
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

// The widest primitive, if it is upright terrain and the middle of no instance is lower; or null.
const PosedPrimitive* FindTerrain(const PosedList& posed_list) {
  const auto footprint = [](const PosedPrimitive& each) {
    return each.extent.half().x * each.extent.half().z;
  };
  const PosedPrimitive& widest = *std::ranges::max_element(posed_list.primitives, {}, footprint);
  const bool upright = glm::normalize(glm::vec3(widest.matrix[1])).y > 0.99F;
  const bool lowest = std::ranges::none_of(posed_list.instances, [&](const PosedInstance& posed) {
    return posed.extent.center().y < widest.extent.min.y;
  });
  return upright && lowest && MayBeTerrain(*widest.shape) ? &widest : nullptr;
}

// Chooses what each cascade draws.
class CasterFinder {
 public:
  CasterFinder(const DrawList& list, const PosedList& posed_list, const SunShadows& shadows)
      : list_(list),
        posed_list_(posed_list),
        shadows_(shadows),
        frustum_(list.camera.ToFrustum(list.aspect())),
        to_sun_space_(shadows.to_sun_space),
        to_sun_(glm::normalize(glm::dvec3(list.environment.sun.direction))),
        floor_(FloorHeight(posed_list)),
        terrain_(to_sun_.y > 0 ? FindTerrain(posed_list) : nullptr) {
    for (const PosedInstance& posed : posed_list.instances) {
      if (posed.in_view) lowest_seen_ = std::min(lowest_seen_, posed.extent.min.y);
    }
  }

  // `cascade` is the next after those that the shadows have.
  std::vector<Batch> BatchesFor(const Cascade& cascade, Batcher& batcher) const {
    const float texel = 2 * cascade.radius / shadows_.map_size;
    int64_t spare_triangles = list_.quality.triangle_budget;  // For casters that are out of view.
    bool has_terrain = false;
    for (const PosedInstance& posed : posed_list_.instances) {
      const glm::vec3 half = posed.extent.half();
      if (MaxComponent(half) < texel) continue;
      if (to_sun_.y > 0 && posed.extent.max.y == floor_ && half.y < texel) continue;
      for (const PosedPrimitive& primitive : posed_list_.PrimitivesOf(posed)) {
        if (primitive.shape->primitive->topology != Topology::kTriangles) continue;
        if (LetsSunThrough(*primitive.shape->material)) continue;
        const Extent extent = to_sun_space_ * primitive.extent;
        const glm::vec3 gap = glm::abs(extent.center() - cascade.center) - extent.half();
        // However far towards the sun a caster is, its shadow arrives.
        if (std::max({gap.x, gap.y, extent.min.z - cascade.center.z}) > cascade.radius) continue;
        if (!ShadowShows(primitive, extent)) continue;

        const int level = std::max(primitive.level, CasterLevel(primitive, texel));
        if (!primitive.in_view) spare_triangles -= primitive.shape->TrianglesAt(level);
        if (&primitive == terrain_ && level == 0) {
          has_terrain = true;
        } else if (primitive.in_view || spare_triangles >= 0) {
          batcher.Add(primitive, level, extent.min.z);
        }
      }
    }
    std::vector<Batch> batches = batcher.TakeFrontToBack();
    for (Batch& batch : batches) {
      if (batch.shape->closed) batch.casting_faces = CastingFaces::kSunlit;
    }
    if (has_terrain) {
      batcher.Add(*terrain_, /*level=*/0, /*depth=*/0);
      batches.push_back(batcher.TakeFrontToBack().front());
      batches.back().casting_faces = CastingFaces::kAllButLitGround;
    }
    return batches;
  }

 private:
  static int CasterLevel(const PosedPrimitive& primitive, float texel) {
    return LevelWithin(primitive, primitive.shape->is_proxy ? kProxyErrorTexels * texel : texel);
  }

  // Whether its shadow may fall in view, beyond the sharper cascades, and is large enough to see.
  bool ShadowShows(const PosedPrimitive& primitive, Extent in_sun_space) const {
    constexpr float kLowestSun = 0.05F;
    if (to_sun_.y < kLowestSun) return true;
    const float length = std::max(primitive.extent.max.y - lowest_seen_, 0.0F) / to_sun_.y;
    Extent swept = primitive.extent;
    swept.Include({swept.min - to_sun_ * length, swept.max - to_sun_ * length});
    if (!Touches(frustum_, swept)) return false;
    const float width = 2 * glm::length(primitive.extent.half());
    if (width < kLeastCasterPixels * PixelSize(list_, swept)) return false;

    in_sun_space.max.z += length;
    return std::ranges::none_of(shadows_.cascades, [&](const Cascade& sharper) {
      constexpr float kSurelyInside = 0.96F;  // The shaders use a cascade a little further.
      const glm::vec3 reach =
          glm::abs(in_sun_space.center() - sharper.center) + in_sun_space.half();
      return MaxComponent(reach) < kSurelyInside * sharper.radius;
    });
  }

  const DrawList& list_;
  const PosedList& posed_list_;
  const SunShadows& shadows_;
  Frustum frustum_;
  glm::mat4 to_sun_space_;
  glm::vec3 to_sun_;
  float floor_;
  const PosedPrimitive* terrain_;
  float lowest_seen_ = std::numeric_limits<float>::infinity();
};

}  // namespace

SunShadows PlanSunShadows(const DrawList& list, const PosedList& posed_list, Batcher& batcher) {
  const glm::dvec3 beam = -glm::dvec3(list.environment.sun.direction);
  const glm::dmat3 to_sun_space = glm::transpose(glm::mat3_cast(Facing(beam)));
  const auto [spheres, fade_depth] = ChooseSpheres(list, posed_list);
  SunShadows shadows{
      .to_sun_space = to_sun_space, .map_size = MapSize(list), .fade_depth = fade_depth};
  if (spheres.empty()) return shadows;
  const CasterFinder casters(list, posed_list, shadows);
  for (const Sphere& sphere : spheres) {
    Cascade cascade = Snap(sphere, to_sun_space, list.camera.eye, shadows.map_size);
    cascade.batches = casters.BatchesFor(cascade, batcher);
    shadows.cascades.push_back(std::move(cascade));
  }
  return shadows;
}

}  // namespace orrery::render
