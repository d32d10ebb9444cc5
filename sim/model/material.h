// glTF's metallic-roughness materials. Colours are linear.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/math/vectors.h"
#include "sim/model/mesh.h"

namespace orrery {

struct Image {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> rgba;  // Top row first, straight alpha. Decoded once, by the importer.
  std::string file;           // The PNG or JPEG that it came from, for export; or empty.
};

enum class Wrap : uint8_t { kRepeat, kClamp, kMirror };

// How a material reads an image. Coordinates are scaled, rotated, then offset, as in
// KHR_texture_transform.
struct Texture {
  int image = kNone;
  int uv_set = 0;  // 0 or 1.
  Wrap wrap_u = Wrap::kRepeat;
  Wrap wrap_v = Wrap::kRepeat;
  bool nearest = false;  // Magnified without smoothing.
  bool mipmaps = true;   // Otherwise it stays sharp, and may shimmer, when it is shrunk.
  glm::vec2 offset{0};
  float rotation_radians = 0;
  glm::vec2 scale{1};
};

enum class AlphaMode : uint8_t { kOpaque, kMask, kBlend };

struct Material {
  std::string name;

  glm::vec4 base_color{1};
  Texture base_color_texture;  // sRGB.
  float metallic = 0;
  float roughness = 1;
  Texture metallic_roughness_texture;  // Roughness in green, metalness in blue.
  Texture normal_texture;
  float normal_scale = 1;
  Texture occlusion_texture;
  float occlusion_strength = 1;
  glm::vec3 emissive{0};
  Texture emissive_texture;  // sRGB.

  AlphaMode alpha_mode = AlphaMode::kOpaque;
  float alpha_cutoff = 0.5F;
  bool double_sided = false;
  bool unlit = false;
};

}  // namespace orrery
