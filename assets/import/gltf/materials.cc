#include "assets/import/gltf/materials.h"

#include <algorithm>
#include <glm/gtc/type_ptr.hpp>
#include <utility>
#include <vector>

#include "sim/base/error.h"

namespace orrery::assets::gltf {
namespace {

// How much light any non-metal reflects head on.
constexpr float kDielectricSpecular = 0.04F;

Wrap ToWrap(int mode) {
  if (mode == TINYGLTF_TEXTURE_WRAP_CLAMP_TO_EDGE) return Wrap::kClamp;
  return mode == TINYGLTF_TEXTURE_WRAP_MIRRORED_REPEAT ? Wrap::kMirror : Wrap::kRepeat;
}

AlphaMode ToAlphaMode(const std::string& mode) {
  if (mode == "MASK") return AlphaMode::kMask;
  return mode == "BLEND" ? AlphaMode::kBlend : AlphaMode::kOpaque;
}

// A metal has a strong specular colour and no diffuse one.
float Metalness(const glm::vec3& diffuse, const glm::vec3& specular) {
  const float reflected = std::max(MaxComponent(specular) - kDielectricSpecular, 0.0F);
  return reflected > 0 ? reflected / (reflected + std::max(MaxComponent(diffuse), 0.0F)) : 0;
}

// A metallic-roughness image from one with glossiness in its alpha.
Image RoughnessImage(const Image& source, float glossiness) {
  Image image{source.width, source.height, std::vector<uint8_t>(source.rgba.size(), 255)};
  for (size_t i = 0; i < image.rgba.size(); i += 4) {
    image.rgba[i + 1] = 255 - static_cast<uint8_t>(source.rgba[i + 3] * glossiness);
  }
  return image;
}

}  // namespace

MaterialReader::Use MaterialReader::Read(int index) {
  if (index < 0) return {};
  const auto [entry, is_new] = materials_.try_emplace(index);
  if (is_new) {
    Material material = Convert(document_.gltf.materials[index]);
    entry->second = {static_cast<int>(asset_.materials.size()), ChooseUvSets(material)};
    asset_.materials.push_back(std::move(material));
  }
  return entry->second;
}

Material MaterialReader::Convert(const tinygltf::Material& source) {
  const tinygltf::Value& glow = Member(source.extensions, "KHR_materials_emissive_strength");
  Material material{
      .name = source.name,
      .normal_texture = ReadTexture(source.normalTexture),
      .normal_scale = static_cast<float>(source.normalTexture.scale),
      .occlusion_texture = ReadTexture(source.occlusionTexture),
      .occlusion_strength = static_cast<float>(source.occlusionTexture.strength),
      .emissive = glm::make_vec3(source.emissiveFactor.data()) *
                  NumberOr(Member(glow, "emissiveStrength"), 1),
      .emissive_texture = ReadTexture(source.emissiveTexture),
      .alpha_mode = ToAlphaMode(source.alphaMode),
      .alpha_cutoff = static_cast<float>(source.alphaCutoff),
      .double_sided = source.doubleSided,
      .unlit = source.extensions.contains("KHR_materials_unlit"),
  };
  // Without the texture that says where it glows, the whole surface would.
  if (source.emissiveTexture.index >= 0 && material.emissive_texture.image == kNone) {
    material.emissive = glm::vec3(0);
  }

  const tinygltf::Value& glossy = Member(source.extensions, "KHR_materials_pbrSpecularGlossiness");
  if (glossy.IsObject() && !material.unlit) {
    ApproximateSpecularGlossiness(glossy, material);
    return material;
  }
  const tinygltf::PbrMetallicRoughness& pbr = source.pbrMetallicRoughness;
  material.base_color = glm::make_vec4(pbr.baseColorFactor.data());
  material.base_color_texture = ReadTexture(pbr.baseColorTexture);
  material.metallic = static_cast<float>(pbr.metallicFactor);
  material.roughness = static_cast<float>(pbr.roughnessFactor);
  material.metallic_roughness_texture = ReadTexture(pbr.metallicRoughnessTexture);
  return material;
}

void MaterialReader::ApproximateSpecularGlossiness(const tinygltf::Value& source,
                                                   Material& material) {
  asset_.warnings.emplace_back(
      "specular-glossiness materials are approximated as metallic-roughness ones");
  const glm::vec4 diffuse = VectorOr(Member(source, "diffuseFactor"), glm::vec4(1));
  const glm::vec3 specular = VectorOr(Member(source, "specularFactor"), glm::vec3(1));
  const float glossiness = std::clamp(NumberOr(Member(source, "glossinessFactor"), 1), 0.0, 1.0);
  material.base_color = diffuse;
  material.base_color_texture = ReadTexture(Member(source, "diffuseTexture"));
  material.roughness = 1 - glossiness;

  Texture texture = ReadTexture(Member(source, "specularGlossinessTexture"));
  if (texture.image != kNone) {
    asset_.images.push_back(RoughnessImage(asset_.images[texture.image], glossiness));
    texture.image = static_cast<int>(asset_.images.size()) - 1;
    material.metallic_roughness_texture = texture;
    material.roughness = 1;
  } else if (material.base_color_texture.image == kNone) {
    material.metallic = Metalness(diffuse, specular);
    material.base_color = {glm::mix(glm::vec3(diffuse), specular, material.metallic), diffuse.a};
  }
}

std::array<int, 2> MaterialReader::ChooseUvSets(Material& material) {
  const std::array textures{&material.base_color_texture, &material.normal_texture,
                            &material.metallic_roughness_texture, &material.emissive_texture,
                            &material.occlusion_texture};
  const auto is_kept = [](const Texture* texture) {
    return texture->uv_set == 0 || texture->uv_set == 1;
  };
  if (std::all_of(textures.begin(), textures.end(), is_kept)) return {0, 1};

  std::vector<int> sets;
  for (Texture* texture : textures) {
    if (texture->image == kNone) continue;
    const size_t slot = std::find(sets.begin(), sets.end(), texture->uv_set) - sets.begin();
    if (slot == 2) {
      asset_.warnings.push_back(absl::StrFormat(
          "a texture of material %s is left out: a material may use two sets of coordinates",
          Quoted(material.name)));
      *texture = {};
      continue;
    }
    if (slot == sets.size()) sets.push_back(texture->uv_set);
    texture->uv_set = static_cast<int>(slot);
  }
  sets.resize(2, kNone);
  return {sets[0], sets[1]};
}

Texture MaterialReader::ReadTexture(const tinygltf::Value& info) {
  return ReadTexture(IntegerOr(Member(info, "index"), kNone),
                     IntegerOr(Member(info, "texCoord"), 0),
                     Member(Member(info, "extensions"), kTextureTransform));
}

Texture MaterialReader::ReadTexture(int index, int uv_set, const tinygltf::Value& transform) {
  if (index < 0) return {};
  if (std::cmp_greater_equal(index, document_.gltf.textures.size())) {
    asset_.warnings.push_back(absl::StrFormat("texture %d is left out: the file lacks it", index));
    return {};
  }
  const tinygltf::Texture& source = document_.gltf.textures[index];
  const int image =
      IntegerOr(Member(Member(source.extensions, "EXT_texture_webp"), "source"), source.source);
  if (image < 0 || std::cmp_greater_equal(image, document_.images.size())) {
    asset_.warnings.push_back(
        absl::StrFormat("texture %d is left out: it has no PNG, JPEG or WebP image", index));
    return {};
  }

  Texture texture{
      .image = ReadImage(image),
      .uv_set = IntegerOr(Member(transform, "texCoord"), uv_set),
      .offset = VectorOr(Member(transform, "offset"), glm::vec2(0)),
      .rotation_radians = static_cast<float>(NumberOr(Member(transform, "rotation"), 0)),
      .scale = VectorOr(Member(transform, "scale"), glm::vec2(1)),
  };
  if (texture.image == kNone) return {};
  if (source.sampler >= 0) {
    const tinygltf::Sampler& sampler = document_.gltf.samplers[source.sampler];
    texture.wrap_u = ToWrap(sampler.wrapS);
    texture.wrap_v = ToWrap(sampler.wrapT);
    texture.nearest = sampler.magFilter == TINYGLTF_TEXTURE_FILTER_NEAREST;
    texture.mipmaps = sampler.minFilter != TINYGLTF_TEXTURE_FILTER_NEAREST &&
                      sampler.minFilter != TINYGLTF_TEXTURE_FILTER_LINEAR;
  }
  return texture;
}

int MaterialReader::ReadImage(int index) {
  const auto [entry, is_new] = images_.try_emplace(index, kNone);
  if (!is_new) return entry->second;

  const Document::ImageFile& file = document_.images[index];
  absl::StatusOr<Image> image =
      file.bytes.ok() ? textures_.Decode(file.label, *file.bytes) : file.bytes.status();
  if (!image.ok()) {
    asset_.warnings.push_back(
        absl::StrFormat("image %s is left out: %s", file.label, image.status().message()));
    return kNone;
  }
  entry->second = static_cast<int>(asset_.images.size());
  asset_.images.push_back(*std::move(image));
  return entry->second;
}

}  // namespace orrery::assets::gltf
