#include "render/gl/blocks.h"

#include <algorithm>
#include <cmath>
#include <glm/gtc/color_space.hpp>
#include <glm/matrix.hpp>

namespace orrery::render {
namespace {

glm::vec3 ToSrgb(const glm::vec3& linear) { return glm::convertLinearToSRGB(linear, 2.4F); }

glm::vec3 DirectionOf(const Light& light) { return glm::normalize(glm::dvec3(light.direction)); }

MaterialBlock::Mapping MappingOf(const Texture& texture) {
  const float cosine = std::cos(texture.rotation_radians);
  const float sine = std::sin(texture.rotation_radians);
  const auto from_set = [&](const glm::vec2& row) {
    const glm::vec2 scaled = row * texture.scale;
    return texture.uv_set == 0 ? glm::vec4(scaled, 0, 0) : glm::vec4(0, 0, scaled);
  };
  return {from_set({cosine, sine}), from_set({-sine, cosine}), {texture.offset, 0, 0}};
}

float Saturated(float value) { return glm::clamp(value, 0.0F, 1.0F); }

// By the Beer-Lambert law.
glm::vec3 AbsorptionOf(const Volume& volume) {
  if (volume.attenuation_distance <= 0) return glm::vec3(0);
  return -glm::log(glm::clamp(volume.attenuation_color, 1e-9F, 1.0F)) /
         std::max(volume.attenuation_distance, 1e-20F);
}

}  // namespace

SceneBlock SceneBlockOf(const DrawList& list, const Plan& plan) {
  const Environment& environment = list.environment;
  const bool perspective = list.camera.projection == Projection::kPerspective;
  glm::mat4 upside_down(1);
  upside_down[1][1] = -1;
  SceneBlock block{
      .to_clip = upside_down * plan.to_clip,
      .from_clip = glm::inverse(glm::dmat4(upside_down * plan.to_clip)),
      .to_sun_space = glm::mat4(plan.shadows.to_sun_space),
      .forward = list.camera.forward(),
      .perspective = perspective ? 1.0F : 0.0F,
      .sun_direction = DirectionOf(environment.sun),
      .shadow_map_size = static_cast<float>(plan.shadows.map_size),
      .sun_color = environment.sun.color * environment.sun.intensity * environment.exposure,
      .shadow_fade = plan.shadows.fade_depth > 0 ? 1 / plan.shadows.fade_depth : 0,
      .fill_direction = DirectionOf(environment.fill),
      .ambience = environment.ambience * environment.exposure,
      .fill_color = environment.fill.color * environment.fill.intensity * environment.exposure,
      .sky_spread = static_cast<float>((perspective ? list.camera : Camera()).HeightAt(1) / 2),
      .zenith = environment.zenith,
      .horizon = environment.horizon,
      .ground = environment.ground,
      .haze_color =
          ToSrgb(environment.background == Background::kColor ? environment.background_color
                                                              : environment.horizon),
      .haze_density = environment.haze_distance > 0 ? 1 / environment.haze_distance : 0,
      .size = {list.width, list.height},
      .panorama_turn = {std::cos(environment.panorama_yaw_radians),
                        std::sin(environment.panorama_yaw_radians)},
  };
  for (size_t i = 0; i < plan.shadows.cascades.size(); ++i) {
    block.cascades[i] = {plan.shadows.cascades[i].center, 1 / plan.shadows.cascades[i].radius};
  }
  return block;
}

MaterialBlock MaterialBlockOf(const Material& material) {
  const float inverse_ior = material.ior == 0 ? 0 : 1 / std::max(material.ior, 1.0F);
  const float amplitude = (1 - inverse_ior) / (1 + inverse_ior);
  // Without the texture that says where it glows, the whole surface would.
  const Texture& glow = material.emissive_texture;
  const bool glows = glow.image != kNone || glow.ktx2 == kNone;
  MaterialBlock block{
      .base_color = material.base_color,
      .emissive = glows ? material.emissive : glm::vec3(0),
      .alpha_cutoff = material.alpha_cutoff,
      .metallic = Saturated(material.metallic),
      .roughness = Saturated(material.roughness),
      .normal_scale = material.normal_scale,
      .occlusion_strength = material.occlusion_strength,
      .reflectance = amplitude * amplitude * glm::max(material.specular.color, 0.0F),
      .specular = Saturated(material.specular.factor),
      .absorption = AbsorptionOf(material.volume),
      .thickness = std::max(material.volume.thickness, 0.0F),
      .sheen = glm::clamp(material.sheen.color, 0.0F, 1.0F),
      .sheen_roughness = Saturated(material.sheen.roughness),
      .transmission = Saturated(material.transmission.factor),
      .inverse_ior = inverse_ior,
      // A surface that does not bend light cannot blur it either.
      .blur = material.ior == 0 ? 1 : Saturated(2 * material.ior - 2),
      .coat = Saturated(material.clearcoat.factor),
      .coat_roughness = Saturated(material.clearcoat.roughness),
      .coat_normal_scale = material.clearcoat.normal_scale};
  std::ranges::transform(TexturesOf(material), block.mappings.begin(),
                         [](const Texture* texture) { return MappingOf(*texture); });
  return block;
}

glm::vec4 ClearColorOf(const Environment& environment) {
  if (environment.background != Background::kColor) return glm::vec4(0);
  return {ToSrgb(environment.background_color), 1};
}

}  // namespace orrery::render
