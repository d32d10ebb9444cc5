// The shaders' uniform blocks, in std140 layout.

#pragma once

#include <array>

#include "render/frame/draw_list.h"
#include "render/plan/plan.h"
#include "sim/model/material.h"

namespace orrery::render {

inline constexpr int kSceneBinding = 0;
inline constexpr int kMaterialBinding = 1;

// shaders/scene.glsl describes the members.
struct SceneBlock {
  glm::mat4 to_clip;
  glm::mat4 from_clip;
  glm::mat4 to_sun_space;
  std::array<glm::vec4, kMaxCascades> cascades;
  glm::vec3 forward;
  float perspective;
  glm::vec3 sun_direction;
  float shadow_map_size;
  glm::vec3 sun_color;
  float shadow_fade;
  glm::vec3 fill_direction;
  float ambience;
  glm::vec3 fill_color;
  float sky_spread;
  alignas(16) glm::vec3 zenith;
  alignas(16) glm::vec3 horizon;
  alignas(16) glm::vec3 ground;
  alignas(16) glm::vec3 haze_color;
  float haze_density;
  glm::vec2 size;
  glm::vec2 panorama_turn;
};

// It draws upside down, so that rows are read back top first.
SceneBlock SceneBlockOf(const DrawList& list, const Plan& plan);

// A material's maps, in the order of TexturesOf.
enum Map {
  kBaseColorMap,
  kMetallicRoughnessMap,
  kNormalMap,
  kOcclusionMap,
  kEmissiveMap,
  kSpecularMap,
  kSpecularColorMap,
  kTransmissionMap,
  kThicknessMap,
  kCoatMap,
  kCoatRoughnessMap,
  kCoatNormalMap,
  kSheenColorMap,
  kSheenRoughnessMap,
};
inline constexpr int kMapCount = kSheenRoughnessMap + 1;

inline constexpr int kPanoramaUnit = 16;
inline constexpr int kBehindUnit = 17;

// The texture unit of a map.
constexpr int UnitOf(int map) {
  return map < kSpecularMap ? map : kBehindUnit + 1 + map - kSpecularMap;
}

constexpr bool IsSrgb(int map) {
  return map == kBaseColorMap || map == kEmissiveMap || map == kSpecularColorMap ||
         map == kSheenColorMap;
}

// shaders/material.glsl describes the members.
struct MaterialBlock {
  struct Mapping {
    glm::vec4 u;
    glm::vec4 v;
    glm::vec4 offset;
  };

  glm::vec4 base_color;
  glm::vec3 emissive;
  float alpha_cutoff;
  float metallic;
  float roughness;
  float normal_scale;
  float occlusion_strength;
  glm::vec3 reflectance;
  float specular;
  glm::vec3 absorption;
  float thickness;
  glm::vec3 sheen;
  float sheen_roughness;
  float transmission;
  float inverse_ior;
  float blur;
  float coat;
  float coat_roughness;
  float coat_normal_scale;
  alignas(16) std::array<Mapping, kMapCount> mappings;
};

MaterialBlock MaterialBlockOf(const Material& material);

// What a colour picture starts as: sRGB, multiplied by its alpha.
glm::vec4 ClearColorOf(const Environment& environment);

}  // namespace orrery::render
