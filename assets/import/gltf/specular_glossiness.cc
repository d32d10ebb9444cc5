#include "assets/import/gltf/specular_glossiness.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "sim/math/color.h"

namespace orrery::assets::gltf {
namespace {

// How much light any non-metal reflects head on.
constexpr float kDielectricSpecular = 0.04F;

struct BaseAndMetal {
  glm::vec3 base;
  float metallic;
};

// With k for a non-metal's reflectance, the two models reflect alike if
//   scattered = base (1 - metallic), and specular = k (1 - metallic) + base metallic.
// For the brightness of the colours, that is a quadratic in the metalness.
BaseAndMetal Solve(const glm::vec3& diffuse, const glm::vec3& specular) {
  const float k = kDielectricSpecular;
  if (MaxComponent(specular) <= k) return {diffuse, 0};
  const glm::vec3 scattered = diffuse * (1 - MaxComponent(specular)) / (1 - k);
  if (MaxComponent(scattered) == 0) return {specular, 1};
  const float b = MaxComponent(scattered) + MaxComponent(specular) - 2 * k;
  const float c = k - MaxComponent(specular);
  const float metallic = std::clamp((std::sqrt(b * b - 4 * k * c) - b) / (2 * k), 0.0F, 1.0F);
  return {glm::clamp(scattered + specular - k * (1 - metallic), 0.0F, 1.0F), metallic};
}

// Converts between sRGB bytes and linear light by table, since an image may have millions.
class SrgbTables {
 public:
  SrgbTables() {
    for (int i = 0; i < 256; ++i) linear_[i] = Color{.r = i / 255.0F}.Linear().r;
    for (int step = 0, byte = 0; step <= kSteps; ++step) {
      while (byte < 255 && (linear_[byte] + linear_[byte + 1]) / 2 * kSteps < step) ++byte;
      bytes_[step] = byte;
    }
  }

  // The nearest pixel to `place`, from 0 to 1. Without an image it is white.
  glm::vec4 Read(const Image* image, const glm::vec2& place) const {
    if (image == nullptr) return glm::vec4(1);
    const auto x = static_cast<size_t>(place.x * image->width);
    const auto y = static_cast<size_t>(place.y * image->height);
    const uint8_t* const pixel = &image->rgba[4 * (y * image->width + x)];
    return {linear_[pixel[0]], linear_[pixel[1]], linear_[pixel[2]], pixel[3] / 255.0F};
  }

  uint8_t Encode(float linear) const { return bytes_[std::lrint(linear * kSteps)]; }

 private:
  static constexpr int kSteps = 8192;

  std::array<float, 256> linear_{};
  std::array<uint8_t, kSteps + 1> bytes_{};
};

uint8_t ToByte(float fraction) { return static_cast<uint8_t>(std::lrint(fraction * 255)); }

struct BakedImages {
  Image base_color;
  Image metallic_roughness;
  bool has_metal = false;
};

// At least one of the images is there.
BakedImages BakeImages(const SpecularGlossiness& source, const Image* diffuse_image,
                       const Image* specular_image) {
  constexpr float kLeastMetal = 0.02F;
  const SrgbTables srgb;
  Image blank;
  for (const Image* image : {diffuse_image, specular_image}) {
    if (image != nullptr && image->rgba.size() > size_t{4} * blank.width * blank.height) {
      blank = {image->width, image->height};
    }
  }
  blank.rgba.assign(size_t{4} * blank.width * blank.height, 255);
  BakedImages baked{blank, blank};
  for (size_t i = 0, y = 0; y < static_cast<size_t>(blank.height); ++y) {
    for (int x = 0; x < blank.width; ++x, i += 4) {
      const glm::vec2 place = (glm::vec2(x, y) + 0.5F) / glm::vec2(blank.width, blank.height);
      const glm::vec4 diffuse = srgb.Read(diffuse_image, place);
      const glm::vec4 specular = srgb.Read(specular_image, place);
      const auto [base, metallic] =
          Solve(diffuse * source.diffuse, glm::vec3(specular) * source.specular);
      for (int c = 0; c < 3; ++c) baked.base_color.rgba[i + c] = srgb.Encode(base[c]);
      baked.base_color.rgba[i + 3] = ToByte(diffuse.a);
      baked.metallic_roughness.rgba[i + 1] = ToByte(1 - specular.a * source.glossiness);
      baked.metallic_roughness.rgba[i + 2] = ToByte(metallic);
      baked.has_metal |= metallic > kLeastMetal;
    }
  }
  return baked;
}

bool LieAlike(const Texture& a, const Texture& b) {
  return a.uv_set == b.uv_set && a.offset == b.offset && a.scale == b.scale &&
         a.rotation_radians == b.rotation_radians;
}

}  // namespace

void SpecularGlossinessConverter::Convert(SpecularGlossiness source, Material& material) {
  source.diffuse = glm::clamp(source.diffuse, 0.0F, 1.0F);
  source.specular = glm::clamp(source.specular, 0.0F, 1.0F);
  source.glossiness = std::clamp(source.glossiness, 0.0F, 1.0F);
  // Without a texture that says where it is metal, the whole surface would be.
  const bool lacks_specular = source.names_texture && source.texture.image == kNone;
  const bool lacks_diffuse =
      source.diffuse_texture.image == kNone && source.diffuse_texture.ktx2 != kNone;
  if (lacks_specular || lacks_diffuse) source.specular = glm::vec3(0);

  const auto known =
      std::ranges::find(with_images_, source, &std::pair<SpecularGlossiness, Material>::first);
  const size_t images = asset_.images.size();
  const Material converted = known != with_images_.end() ? known->second : Converted(source);
  if (asset_.images.size() > images) with_images_.emplace_back(source, converted);
  material.base_color = converted.base_color;
  material.base_color_texture = converted.base_color_texture;
  material.metallic = converted.metallic;
  material.roughness = converted.roughness;
  material.metallic_roughness_texture = converted.metallic_roughness_texture;
  material.ior = converted.ior;
  material.specular = converted.specular;
}

Material SpecularGlossinessConverter::Converted(const SpecularGlossiness& source) {
  const auto image_of = [&](const Texture& texture) {
    return texture.image == kNone ? nullptr : &asset_.images[texture.image];
  };
  const Image* const diffuse = image_of(source.diffuse_texture);
  const Image* const specular = image_of(source.texture);
  Material material{.base_color = source.diffuse,
                    .base_color_texture = source.diffuse_texture,
                    .roughness = 1 - source.glossiness};
  if (specular == nullptr && MaxComponent(source.specular) <= kDielectricSpecular) return material;
  if (diffuse == nullptr && specular == nullptr) {
    const auto [base, metallic] = Solve(source.diffuse, source.specular);
    material.base_color = {base, source.diffuse.a};
    material.metallic = metallic;
    return material;
  }

  const bool combines =
      diffuse == nullptr || specular == nullptr || LieAlike(source.diffuse_texture, source.texture);
  BakedImages baked = BakeImages(source, combines ? diffuse : nullptr, specular);
  const Texture& mapping = specular != nullptr ? source.texture : source.diffuse_texture;
  if (!combines) {
    // An infinite index of refraction lets the specular colour be any reflectance.
    material.ior = 0;
    material.specular = {.color = source.specular, .color_texture = source.texture};
  } else if (baked.has_metal) {
    material.base_color = {1, 1, 1, source.diffuse.a};
    material.base_color_texture = AddImage(std::move(baked.base_color), mapping);
    material.metallic = 1;
  } else if (specular == nullptr) {
    return material;
  }
  material.roughness = 1;
  material.metallic_roughness_texture = AddImage(std::move(baked.metallic_roughness), mapping);
  return material;
}

Texture SpecularGlossinessConverter::AddImage(Image image, Texture mapping) {
  mapping.image = static_cast<int>(asset_.images.size());
  mapping.ktx2 = kNone;
  asset_.images.push_back(std::move(image));
  return mapping;
}

void DropUnusedImages(Asset& asset) {
  std::vector<int> places(asset.images.size(), kNone);
  for (const Material& material : asset.materials) {
    for (const Texture* texture : TexturesOf(material)) {
      if (texture->image != kNone) places[texture->image] = 0;
    }
  }
  std::vector<Image> kept;
  for (size_t image = 0; image < places.size(); ++image) {
    if (places[image] == kNone) continue;
    places[image] = static_cast<int>(kept.size());
    kept.push_back(std::move(asset.images[image]));
  }
  asset.images = std::move(kept);
  for (Material& material : asset.materials) {
    for (Texture* texture : TexturesOf(material)) {
      if (texture->image != kNone) texture->image = places[texture->image];
    }
  }
}

}  // namespace orrery::assets::gltf
