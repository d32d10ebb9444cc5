#include "render/plan/shading_rate.h"

#include <algorithm>

namespace orrery::render {
namespace {

// The widest triangles, in pixels, across which each of these can be interpolated.
constexpr float kWidestForMatteLight = 16;
constexpr float kWidestForHighlights = 5;
constexpr float kWidestForShadows = 3;
// The same as shares of the haze distance, and of the distance to the shape's far side.
constexpr float kWidestForHaze = 0.1F;
constexpr float kWidestFacet = 0.1F;
constexpr float kLeastMatteRoughness = 0.8F;

// A map differs from pixel to pixel, and so does the side of a double-sided surface that is seen.
bool NeedsPixels(const Shape& shape, bool physical) {
  const Material& material = *shape.material;
  const auto has = [](const Texture& texture) { return texture.image != kNone; };
  return shape.primitive->normals.empty() || has(material.base_color_texture) ||
         has(material.emissive_texture) || material.HasExtensions() ||
         (material.double_sided && shape.primitive->topology == Topology::kTriangles) ||
         (physical && (has(material.metallic_roughness_texture) || has(material.normal_texture) ||
                       has(material.occlusion_texture)));
}

}  // namespace

ShadingRate ChooseShadingRate(const DrawList& list, const PosedPrimitive& primitive) {
  const Shape& shape = *primitive.shape;
  const bool physical = list.quality.shading == Shading::kPhysical;
  if (!list.IsLit() || NeedsPixels(shape, physical)) return ShadingRate::kPixel;

  const float width = shape.triangle_sizes[primitive.level] * primitive.scale;
  const float pixels = width / primitive.pixel_size;
  const float haze_distance = list.environment.haze_distance;
  if (haze_distance > 0 && width > kWidestForHaze * haze_distance) return ShadingRate::kPixel;
  if (physical || list.HasSunShadows()) {
    // A picture of one model is cheap, and is looked at closely. So is one that asks for all
    // detail.
    if (list.instances.size() == 1 || list.quality.detail_pixels == 0) return ShadingRate::kPixel;
    const bool matte = !physical || (shape.material->roughness >= kLeastMatteRoughness &&
                                     shape.material->metallic == 0);
    // Over a matte facet, only the direction to the eye changes, and it matters little.
    const float reach = primitive.extent.Distance() + glm::length(primitive.extent.half());
    const bool even = matte && shape.faceted && (!physical || width < kWidestFacet * reach);
    if (!even && pixels > (matte ? kWidestForMatteLight : kWidestForHighlights)) {
      return ShadingRate::kPixel;
    }
  }
  return list.HasSunShadows() && pixels > kWidestForShadows ? ShadingRate::kVertexLight
                                                            : ShadingRate::kVertex;
}

}  // namespace orrery::render
