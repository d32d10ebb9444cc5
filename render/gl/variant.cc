#include "render/gl/variant.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <bit>
#include <glm/gtc/type_ptr.hpp>
#include <span>

#include "render/gl/blocks.h"
#include "render/panorama/matte_fit.h"
#include "render/panorama/studio.h"

namespace orrery::render {
namespace {

uint16_t MapsIn(const Material& material, std::initializer_list<Map> wanted) {
  uint16_t maps = 0;
  for (const Map map : wanted) {
    if (TexturesOf(material)[map]->image != kNone) maps |= 1 << map;
  }
  return maps;
}

// Plain shading has only those without which a surface would have the wrong colour.
void ChooseExtensions(const Material& material, bool physical, Variant& variant) {
  if (material.Transmits()) {
    variant.transmission = true;
    variant.maps |= MapsIn(material, {kMetallicRoughnessMap, kTransmissionMap, kThicknessMap});
  }
  if (MaxComponent(material.sheen.color) > 0) {
    variant.sheen = true;
    variant.maps |= MapsIn(material, {kSheenColorMap, kSheenRoughnessMap});
  }
  if (physical && (material.ior != kDefaultIor || material.specular != Specular())) {
    variant.specular = true;
    variant.maps |= MapsIn(material, {kSpecularMap, kSpecularColorMap});
  }
  if (physical && material.clearcoat.factor > 0) {
    variant.clearcoat = true;
    variant.maps |= MapsIn(material, {kCoatMap, kCoatRoughnessMap, kCoatNormalMap});
  }
}

// How many levels of the panorama a reflection reads. Each costs a CPU a twentieth of a thumbnail.
// A rough non-metal reflects little, and blurs it, so the nearest level will do for it. The
// roughest take the panorama's diffuse light instead.
int ReflectionLookups(const Material& material, bool has_matte_fit) {
  constexpr float kRoughForOneLevel = 0.3F;
  // Without a fit, the diffuse light is at hand only along the normal. A fit also gives it along
  // the reflected ray, which is close enough for a smoother surface.
  constexpr float kRoughForLightAlongRay = 0.5F;
  constexpr float kRoughForLightAlongNormal = 0.75F;

  const bool varies = material.metallic_roughness_texture.image != kNone;
  if (varies || material.metallic > 0 || material.HasExtensions()) return 2;
  if (material.roughness < kRoughForOneLevel) return 2;
  const float rough = has_matte_fit ? kRoughForLightAlongRay : kRoughForLightAlongNormal;
  return material.roughness < rough ? 1 : 0;
}

void ChooseLighting(const DrawList& list, const Plan& plan, const Batch& batch, Variant& variant) {
  const Shape& shape = *batch.shape;
  const Primitive& primitive = *shape.primitive;
  const Material& material = *shape.material;
  const bool triangles = primitive.topology == Topology::kTriangles;
  variant.maps = MapsIn(material, {kBaseColorMap});
  variant.haze = list.IsLit() && list.environment.haze_distance > 0;
  // A line or point without normals faces no way.
  if (!list.IsLit() || material.unlit || (!triangles && primitive.normals.empty())) return;

  variant.normals = !primitive.normals.empty();
  variant.double_sided = material.double_sided && triangles;
  variant.cascades = plan.shadows.cascades.size();
  variant.maps |= MapsIn(material, {kEmissiveMap});
  variant.panorama = list.panorama != nullptr;
  variant.studio = variant.panorama && list.panorama->hash == kStudioName;
  ChooseExtensions(material, list.quality.shading == Shading::kPhysical, variant);
  if (variant.panorama && list.quality.shading == Shading::kPhysical) {
    variant.reflection_lookups = ReflectionLookups(material, /*has_matte_fit=*/variant.studio);
  }
  if (batch.shading_rate != ShadingRate::kPixel) {
    variant.lighting = Variant::Lighting::kVertex;
    variant.physical_vertices = list.quality.shading == Shading::kPhysical;
    variant.finished_vertices = batch.shading_rate == ShadingRate::kVertex;
  } else if (list.quality.shading == Shading::kPhysical) {
    variant.lighting = Variant::Lighting::kPhysical;
    variant.maps |= MapsIn(material, {kMetallicRoughnessMap, kNormalMap, kOcclusionMap});
    variant.tangents = variant.normals && !primitive.tangents.empty() &&
                       (variant.maps & (1 << kNormalMap | 1 << kCoatNormalMap)) != 0;
  } else {
    variant.lighting = Variant::Lighting::kPixel;
  }
}

}  // namespace

Variant Variant::For(const DrawList& list, const Plan& plan, const Batch& batch, Pass pass) {
  const Shape& shape = *batch.shape;
  Variant variant{.pass = pass,
                  .alpha = shape.material->alpha_mode,
                  .joints = batch.joint_format,
                  .morphs = batch.morphed,
                  .faded = batch.faded,
                  .layer = batch.layer};
  if (batch.joint_format != JointFormat::kNone) {
    variant.influences = std::bit_ceil(static_cast<unsigned>(shape.influences));
  }
  if (pass == Pass::kColor) {
    ChooseLighting(list, plan, batch, variant);
  } else if (variant.alpha != AlphaMode::kOpaque) {
    variant.maps = MapsIn(*shape.material, {kBaseColorMap});
  }
  if (pass == Pass::kNormals) {
    variant.normals = !shape.primitive->normals.empty();
    variant.double_sided = shape.material->double_sided;
  }
  return variant;
}

std::string Variant::Defines() const {
  std::string lines;
  const auto define = [&](const char* name, auto value) {
    absl::StrAppend(&lines, "#define ", name, " ", static_cast<int>(value), "\n");
  };
  define("PASS", pass);
  define("LIGHT", lighting);
  define("ALPHA", alpha);
  define("JOINTS", joints);
  define("INFLUENCES", influences);
  define("MAPS", maps);
  define("CASCADES", cascades);
  define("MORPHS", morphs);
  define("NORMALS", normals);
  define("TANGENTS", tangents);
  define("DOUBLE_SIDED", double_sided);
  define("FADED", faded);
  define("HAZE", haze);
  define("LAYER", layer);
  define("PANORAMA", panorama);
  define("STUDIO", studio);
  if (studio) {
    static const glm::mat4 kFit = FitMatteLight(*StudioPanorama());
    absl::StrAppend(&lines, "#define STUDIO_FIT ",
                    absl::StrJoin(std::span(glm::value_ptr(kFit), 16), ", "), "\n");
  }
  define("REFLECTION_LOOKUPS", reflection_lookups);
  define("SPECULAR", specular);
  define("TRANSMISSION", transmission);
  define("CLEARCOAT", clearcoat);
  define("SHEEN", sheen);
  absl::StrAppend(&lines, "#define LEAST_OPAQUE_ALPHA ", kLeastOpaqueAlpha, "\n");
  define("PHYSICAL_VERTICES", physical_vertices);
  define("FINISHED_VERTICES", finished_vertices);
  define("SOFTWARE", software);
  return lines;
}

}  // namespace orrery::render
