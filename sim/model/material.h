// glTF's metallic-roughness materials, with their KHR_materials extensions. Colours are linear.

#pragma once

#include <array>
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
  bool operator==(const Texture&) const = default;

  int image = kNone;
  int uv_set = 0;  // 0 or 1.
  Wrap wrap_u = Wrap::kRepeat;
  Wrap wrap_v = Wrap::kRepeat;
  bool nearest = false;  // Magnified without smoothing.
  bool mipmaps = true;   // Otherwise it stays sharp, and may shimmer, when it is shrunk.
  glm::vec2 offset{0};
  float rotation_radians = 0;
  glm::vec2 scale{1};
  int ktx2 = kNone;  // One of the model's `ktx2_images`. Pictures show `image` in its place.
};

enum class AlphaMode : uint8_t { kOpaque, kMask, kBlend };

// Scales and tints what the part of a surface that is not metal reflects.
struct Specular {
  bool operator==(const Specular&) const = default;

  float factor = 1;
  Texture texture;  // In alpha.
  glm::vec3 color{1};
  Texture color_texture;  // sRGB.
};

// The share of the light that passes through the surface instead of being scattered by it.
struct Transmission {
  bool operator==(const Transmission&) const = default;

  float factor = 0;
  Texture texture;  // In red.
};

// The body behind a surface that transmits. With no thickness it is a thin wall, which bends and
// absorbs nothing.
struct Volume {
  bool operator==(const Volume&) const = default;

  float thickness = 0;        // In the units of the mesh's positions.
  Texture thickness_texture;  // In green.
  // White light has this colour after so many metres. A distance of 0 absorbs nothing.
  glm::vec3 attenuation_color{1};
  float attenuation_distance = 0;
};

// A layer of varnish.
struct Clearcoat {
  bool operator==(const Clearcoat&) const = default;

  float factor = 0;
  Texture texture;  // In red.
  float roughness = 0;
  Texture roughness_texture;  // In green.
  Texture normal_texture;
  float normal_scale = 1;
};

// The glow of cloth that is seen from the side.
struct Sheen {
  bool operator==(const Sheen&) const = default;

  glm::vec3 color{0};
  Texture color_texture;  // sRGB.
  float roughness = 0;
  Texture roughness_texture;  // In alpha.
};

inline constexpr float kDefaultIor = 1.5F;

struct Material {
  bool HasExtensions() const {
    return ior != kDefaultIor || specular != Specular() || transmission != Transmission() ||
           volume != Volume() || clearcoat != Clearcoat() || sheen != Sheen();
  }
  bool Transmits() const { return transmission.factor > 0 && !unlit; }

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

  float ior = kDefaultIor;  // The index of refraction: at least 1, or 0 for an infinite one.
  Specular specular;
  Transmission transmission;
  Volume volume;
  Clearcoat clearcoat;
  Sheen sheen;
};

// Pointers to all of a material's textures, used or not. Those of the core model come first.
template <typename MaybeConstMaterial>
auto TexturesOf(MaybeConstMaterial& material) {
  return std::array{&material.base_color_texture,
                    &material.metallic_roughness_texture,
                    &material.normal_texture,
                    &material.occlusion_texture,
                    &material.emissive_texture,
                    &material.specular.texture,
                    &material.specular.color_texture,
                    &material.transmission.texture,
                    &material.volume.thickness_texture,
                    &material.clearcoat.texture,
                    &material.clearcoat.roughness_texture,
                    &material.clearcoat.normal_texture,
                    &material.sheen.color_texture,
                    &material.sheen.roughness_texture};
}

}  // namespace orrery
