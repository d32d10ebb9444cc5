#include "assets/export/materials.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "assets/png/png.h"
#include "sim/base/error.h"

namespace orrery::assets::glb {
namespace {

constexpr char kVariantsExtension[] = "KHR_materials_variants";

constexpr int kNearest = 9728;
constexpr int kLinear = 9729;
constexpr int kLinearMipmapLinear = 9987;

int WrapCode(Wrap wrap) {
  if (wrap == Wrap::kClamp) return 33071;
  return wrap == Wrap::kMirror ? 33648 : 10497;
}

float Fraction(float value) { return std::clamp(value, 0.0F, 1.0F); }

absl::Status WriteImage(const Image& image, Writer& writer) {
  std::string encoded;
  if (image.file.empty()) {
    ORRERY_ASSIGN_OR_RETURN(encoded, EncodePng(image.width, image.height, image.rgba));
  }
  const std::string& file = image.file.empty() ? encoded : image.file;
  writer.Add("images", {{"bufferView", writer.AddView(file)},
                        {"mimeType", file.starts_with("\x89PNG") ? "image/png" : "image/jpeg"}});
  return absl::OkStatus();
}

// The index of `element` in a top-level array, to which it is added if it is new.
int Intern(const char* array, Json element, Writer& writer) {
  const Json& known = writer.root()[array];
  const auto found = std::find(known.begin(), known.end(), element);
  if (found != known.end()) return static_cast<int>(found - known.begin());
  return writer.Add(array, std::move(element));
}

// The file's KTX2 images follow the model's own.
Json SourcesOf(const Texture& texture, const Model& model, Writer& writer) {
  Json json = Json::object();
  if (texture.image != kNone) json["source"] = texture.image;
  if (texture.ktx2 == kNone) return json;
  writer.UseExtension("KHR_texture_basisu");
  if (texture.image == kNone) Intern("extensionsRequired", "KHR_texture_basisu", writer);
  json["extensions"]["KHR_texture_basisu"]["source"] = model.images.size() + texture.ktx2;
  return json;
}

class MaterialWriter {
 public:
  MaterialWriter(const Model& model, Writer& writer) : model_(model), writer_(writer) {}

  void Write(const Material& material);

 private:
  // Puts a texture, if there is one, in `owner` with any `more` properties.
  void PutTexture(const Texture& texture, const char* name, Json& owner,
                  Json more = Json::object());
  void PutEmission(const Material& material, Json& json);
  void PutExtensions(const Material& material, Json& json);
  Json& AddExtension(const char* name, Json& material);

  const Model& model_;
  Writer& writer_;
};

void MaterialWriter::PutTexture(const Texture& texture, const char* name, Json& owner, Json more) {
  if (texture.image == kNone && texture.ktx2 == kNone) return;
  Json json = SourcesOf(texture, model_, writer_);
  json["sampler"] = Intern("samplers",
                           {{"magFilter", texture.nearest ? kNearest : kLinear},
                            {"minFilter", texture.mipmaps ? kLinearMipmapLinear : kLinear},
                            {"wrapS", WrapCode(texture.wrap_u)},
                            {"wrapT", WrapCode(texture.wrap_v)}},
                           writer_);
  Json& info = owner[name] = std::move(more);
  info["index"] = Intern("textures", std::move(json), writer_);
  if (texture.uv_set != 0) info["texCoord"] = texture.uv_set;
  if (texture.offset != glm::vec2(0) || texture.rotation_radians != 0 ||
      texture.scale != glm::vec2(1)) {
    writer_.UseExtension("KHR_texture_transform");
    info["extensions"]["KHR_texture_transform"] = {{"offset", ToJson(texture.offset)},
                                                   {"rotation", texture.rotation_radians},
                                                   {"scale", ToJson(texture.scale)}};
  }
}

Json& MaterialWriter::AddExtension(const char* name, Json& material) {
  writer_.UseExtension(name);
  return material["extensions"][name] = Json::object();
}

void MaterialWriter::PutExtensions(const Material& material, Json& json) {
  if (material.ior != kDefaultIor) {
    AddExtension("KHR_materials_ior", json)["ior"] =
        material.ior == 0 ? 0 : std::max(material.ior, 1.0F);
  }
  if (const Specular& specular = material.specular; specular != Specular()) {
    Json& out = AddExtension("KHR_materials_specular", json);
    out["specularFactor"] = Fraction(specular.factor);
    out["specularColorFactor"] = ToJson(glm::max(specular.color, 0.0F));
    PutTexture(specular.texture, "specularTexture", out);
    PutTexture(specular.color_texture, "specularColorTexture", out);
  }
  if (const Transmission& transmission = material.transmission; transmission != Transmission()) {
    Json& out = AddExtension("KHR_materials_transmission", json);
    out["transmissionFactor"] = Fraction(transmission.factor);
    PutTexture(transmission.texture, "transmissionTexture", out);
  }
  if (const Volume& volume = material.volume; volume != Volume()) {
    Json& out = AddExtension("KHR_materials_volume", json);
    out["thicknessFactor"] = std::max(volume.thickness, 0.0F);
    out["attenuationColor"] = ToJson(glm::clamp(volume.attenuation_color, 0.0F, 1.0F));
    if (volume.attenuation_distance > 0) out["attenuationDistance"] = volume.attenuation_distance;
    PutTexture(volume.thickness_texture, "thicknessTexture", out);
  }
  if (const Clearcoat& coat = material.clearcoat; coat != Clearcoat()) {
    Json& out = AddExtension("KHR_materials_clearcoat", json);
    out["clearcoatFactor"] = Fraction(coat.factor);
    out["clearcoatRoughnessFactor"] = Fraction(coat.roughness);
    PutTexture(coat.texture, "clearcoatTexture", out);
    PutTexture(coat.roughness_texture, "clearcoatRoughnessTexture", out);
    PutTexture(coat.normal_texture, "clearcoatNormalTexture", out, {{"scale", coat.normal_scale}});
  }
  if (const Sheen& sheen = material.sheen; sheen != Sheen()) {
    Json& out = AddExtension("KHR_materials_sheen", json);
    out["sheenColorFactor"] = ToJson(glm::clamp(sheen.color, 0.0F, 1.0F));
    out["sheenRoughnessFactor"] = Fraction(sheen.roughness);
    PutTexture(sheen.color_texture, "sheenColorTexture", out);
    PutTexture(sheen.roughness_texture, "sheenRoughnessTexture", out);
  }
}

void MaterialWriter::PutEmission(const Material& material, Json& json) {
  const glm::vec3 emissive = glm::max(material.emissive, 0.0F);
  const float strength = std::max(MaxComponent(emissive), 1.0F);
  json["emissiveFactor"] = ToJson(glm::min(emissive / strength, 1.0F));
  PutTexture(material.emissive_texture, "emissiveTexture", json);
  if (strength > 1 && !material.unlit) {
    AddExtension("KHR_materials_emissive_strength", json)["emissiveStrength"] = strength;
  }
}

void MaterialWriter::Write(const Material& material) {
  Json pbr = {{"baseColorFactor", ToJson(glm::clamp(material.base_color, 0.0F, 1.0F))},
              {"metallicFactor", Fraction(material.metallic)},
              {"roughnessFactor", Fraction(material.roughness)}};
  PutTexture(material.base_color_texture, "baseColorTexture", pbr);
  PutTexture(material.metallic_roughness_texture, "metallicRoughnessTexture", pbr);

  Json json = {{"name", material.name},
               {"pbrMetallicRoughness", std::move(pbr)},
               {"doubleSided", material.double_sided}};
  PutTexture(material.normal_texture, "normalTexture", json, {{"scale", material.normal_scale}});
  PutTexture(material.occlusion_texture, "occlusionTexture", json,
             {{"strength", Fraction(material.occlusion_strength)}});
  PutEmission(material, json);
  if (material.alpha_mode == AlphaMode::kBlend) json["alphaMode"] = "BLEND";
  if (material.alpha_mode == AlphaMode::kMask) {
    json["alphaMode"] = "MASK";
    json["alphaCutoff"] = std::max(material.alpha_cutoff, 0.0F);
  }
  if (material.unlit) {
    AddExtension("KHR_materials_unlit", json);
  } else {
    PutExtensions(material, json);
  }
  writer_.Add("materials", std::move(json));
}

bool LacksMaterial(const Mesh& mesh) {
  return std::ranges::any_of(mesh.primitives, [](const Primitive& primitive) {
    return primitive.material == kNone ||
           std::ranges::count(primitive.variant_materials, kNone) > 0;
  });
}

}  // namespace

absl::Status WriteMaterials(const Model& model, Writer& writer) {
  for (const Image& image : model.images) ORRERY_RETURN_IF_ERROR(WriteImage(image, writer));
  for (const std::string& file : model.ktx2_images) {
    writer.Add("images", {{"bufferView", writer.AddView(file)}, {"mimeType", "image/ktx2"}});
  }
  MaterialWriter materials(model, writer);
  for (const Material& material : model.materials) materials.Write(material);
  if (std::ranges::any_of(model.meshes, LacksMaterial)) materials.Write({.name = "default"});
  for (const std::string& name : model.variants) {
    writer.UseExtension(kVariantsExtension);
    writer.root()["extensions"][kVariantsExtension]["variants"].push_back({{"name", name}});
  }
  return absl::OkStatus();
}

void PutMaterials(const Primitive& primitive, const Model& model, Json& json) {
  const auto in_file = [&](int material) {
    return material == kNone ? static_cast<int>(model.materials.size()) : material;
  };
  json["material"] = in_file(primitive.material);
  std::map<int, std::vector<int>> variants;  // By material.
  for (int variant = 0; variant < std::ssize(primitive.variant_materials); ++variant) {
    variants[in_file(primitive.variant_materials[variant])].push_back(variant);
  }
  for (const auto& [material, users] : variants) {
    json["extensions"][kVariantsExtension]["mappings"].push_back(
        {{"material", material}, {"variants", users}});
  }
}

int UvSetsNeeded(const Primitive& primitive, const Model& model) {
  int sets = 0;
  for (int variant = kNone; variant < std::ssize(primitive.variant_materials); ++variant) {
    if (primitive.MaterialIn(variant) == kNone) continue;
    for (const Texture* texture : TexturesOf(model.materials[primitive.MaterialIn(variant)])) {
      if (texture->image == kNone && texture->ktx2 == kNone) continue;
      sets = std::max(sets, texture->uv_set + 1);
    }
  }
  return sets;
}

}  // namespace orrery::assets::glb
