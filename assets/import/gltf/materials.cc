#include "assets/import/gltf/materials.h"

#include <algorithm>
#include <glm/gtc/type_ptr.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/error.h"

namespace orrery::assets::gltf {
namespace {

constexpr std::string_view kKtx2Magic = "\xABKTX 20\xBB";

Wrap ToWrap(int mode) {
  if (mode == TINYGLTF_TEXTURE_WRAP_CLAMP_TO_EDGE) return Wrap::kClamp;
  return mode == TINYGLTF_TEXTURE_WRAP_MIRRORED_REPEAT ? Wrap::kMirror : Wrap::kRepeat;
}

AlphaMode ToAlphaMode(const std::string& mode) {
  if (mode == "MASK") return AlphaMode::kMask;
  return mode == "BLEND" ? AlphaMode::kBlend : AlphaMode::kOpaque;
}

float NumberIn(const tinygltf::Value& object, const char* name, float otherwise) {
  constexpr double kLargest = 1e30;  // Exporters write infinity as a number that no float holds.
  return static_cast<float>(
      std::clamp(NumberOr(Member(object, name), otherwise), -kLargest, kLargest));
}

bool IsAbsent(const Texture& texture) { return texture.image == kNone && texture.ktx2 == kNone; }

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

std::vector<int> MaterialReader::ReadVariants(const tinygltf::Primitive& primitive, int usual) {
  const tinygltf::Value& mappings =
      Member(Member(primitive.extensions, "KHR_materials_variants"), "mappings");
  std::vector<int> materials;
  for (int i = 0; std::cmp_less(i, mappings.ArrayLen()); ++i) {
    const int index = IntegerOr(Member(mappings.Get(i), "material"), kNone);
    const tinygltf::Value& variants = Member(mappings.Get(i), "variants");
    for (int j = 0; std::cmp_less(j, variants.ArrayLen()); ++j) {
      const int variant = IntegerOr(variants.Get(j), kNone);
      if (index < 0 || index >= std::ssize(document_.gltf.materials) || variant < 0 ||
          variant >= std::ssize(asset_.variants)) {
        asset_.warnings.emplace_back(
            "a mapping to a variant or material that the file lacks is ignored");
        continue;
      }
      materials.resize(asset_.variants.size(), usual);
      materials[variant] = Read(index).material;
    }
  }
  return materials;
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
  if (source.emissiveTexture.index >= 0 && IsAbsent(material.emissive_texture)) {
    material.emissive = glm::vec3(0);
  }

  const tinygltf::Value& glossy = Member(source.extensions, "KHR_materials_pbrSpecularGlossiness");
  if (glossy.IsObject() && !material.unlit) {
    specular_glossiness_.Convert(
        {.diffuse = VectorOr(Member(glossy, "diffuseFactor"), glm::vec4(1)),
         .diffuse_texture = ReadTexture(Member(glossy, "diffuseTexture")),
         .specular = VectorOr(Member(glossy, "specularFactor"), glm::vec3(1)),
         .glossiness = NumberIn(glossy, "glossinessFactor", 1),
         .texture = ReadTexture(Member(glossy, "specularGlossinessTexture")),
         .names_texture = glossy.Has("specularGlossinessTexture")},
        material);
    return material;
  }
  const tinygltf::PbrMetallicRoughness& pbr = source.pbrMetallicRoughness;
  material.base_color = glm::make_vec4(pbr.baseColorFactor.data());
  material.base_color_texture = ReadTexture(pbr.baseColorTexture);
  material.metallic = static_cast<float>(pbr.metallicFactor);
  material.roughness = static_cast<float>(pbr.roughnessFactor);
  material.metallic_roughness_texture = ReadTexture(pbr.metallicRoughnessTexture);
  if (!material.unlit) ReadExtensions(source.extensions, material);
  return material;
}

void MaterialReader::ReadExtensions(const tinygltf::ExtensionMap& extensions, Material& material) {
  material.ior = NumberIn(Member(extensions, "KHR_materials_ior"), "ior", kDefaultIor);

  const tinygltf::Value& specular = Member(extensions, "KHR_materials_specular");
  material.specular = {.factor = NumberIn(specular, "specularFactor", 1),
                       .texture = ReadTexture(Member(specular, "specularTexture")),
                       .color = VectorOr(Member(specular, "specularColorFactor"), glm::vec3(1)),
                       .color_texture = ReadTexture(Member(specular, "specularColorTexture"))};

  const tinygltf::Value& transmission = Member(extensions, "KHR_materials_transmission");
  material.transmission = {.factor = NumberIn(transmission, "transmissionFactor", 0),
                           .texture = ReadTexture(Member(transmission, "transmissionTexture"))};

  const tinygltf::Value& volume = Member(extensions, "KHR_materials_volume");
  material.volume = {
      .thickness = NumberIn(volume, "thicknessFactor", 0),
      .thickness_texture = ReadTexture(Member(volume, "thicknessTexture")),
      .attenuation_color = VectorOr(Member(volume, "attenuationColor"), glm::vec3(1)),
      .attenuation_distance = NumberIn(volume, "attenuationDistance", 0)};

  const tinygltf::Value& coat = Member(extensions, "KHR_materials_clearcoat");
  material.clearcoat = {
      .factor = NumberIn(coat, "clearcoatFactor", 0),
      .texture = ReadTexture(Member(coat, "clearcoatTexture")),
      .roughness = NumberIn(coat, "clearcoatRoughnessFactor", 0),
      .roughness_texture = ReadTexture(Member(coat, "clearcoatRoughnessTexture")),
      .normal_texture = ReadTexture(Member(coat, "clearcoatNormalTexture")),
      .normal_scale = NumberIn(Member(coat, "clearcoatNormalTexture"), "scale", 1)};

  const tinygltf::Value& sheen = Member(extensions, "KHR_materials_sheen");
  material.sheen = {.color = VectorOr(Member(sheen, "sheenColorFactor"), glm::vec3(0)),
                    .color_texture = ReadTexture(Member(sheen, "sheenColorTexture")),
                    .roughness = NumberIn(sheen, "sheenRoughnessFactor", 0),
                    .roughness_texture = ReadTexture(Member(sheen, "sheenRoughnessTexture"))};
}

std::array<int, 2> MaterialReader::ChooseUvSets(Material& material) {
  auto textures = TexturesOf(material);
  // Where some must go, the normal and the emission matter more than the textures before them.
  std::swap(textures[1], textures[2]);
  std::swap(textures[3], textures[4]);
  const auto is_kept = [](const Texture* texture) {
    return texture->uv_set == 0 || texture->uv_set == 1;
  };
  if (std::all_of(textures.begin(), textures.end(), is_kept)) return {0, 1};

  std::vector<int> sets;
  for (Texture* texture : textures) {
    if (IsAbsent(*texture)) continue;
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
  const bool has_image = image >= 0 && std::cmp_less(image, document_.images.size());
  const int ktx2 =
      KeepKtx2(IntegerOr(Member(Member(source.extensions, "KHR_texture_basisu"), "source"), kNone));
  if (!has_image) {
    asset_.warnings.push_back(
        absl::StrFormat("texture %d is left out%s: it has no PNG, JPEG or WebP image", index,
                        ktx2 == kNone ? "" : " of pictures, although model.glb keeps its KTX2"));
  }

  Texture texture{
      .image = has_image ? ReadImage(image) : kNone,
      .uv_set = IntegerOr(Member(transform, "texCoord"), uv_set),
      .offset = VectorOr(Member(transform, "offset"), glm::vec2(0)),
      .rotation_radians = static_cast<float>(NumberOr(Member(transform, "rotation"), 0)),
      .scale = VectorOr(Member(transform, "scale"), glm::vec2(1)),
      .ktx2 = ktx2,
  };
  if (IsAbsent(texture)) return {};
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

int MaterialReader::KeepKtx2(int index) {
  if (index < 0 || std::cmp_greater_equal(index, document_.images.size())) return kNone;
  const absl::StatusOr<std::string_view>& bytes = document_.images[index].bytes;
  if (!bytes.ok() || !bytes->starts_with(kKtx2Magic)) return kNone;
  const auto [entry, is_new] = ktx2_images_.try_emplace(index, asset_.ktx2_images.size());
  if (is_new) asset_.ktx2_images.emplace_back(*bytes);
  return entry->second;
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
