#include "assets/export/materials.h"

#include <algorithm>
#include <utility>

#include "assets/png/png.h"
#include "sim/base/error.h"

namespace orrery::assets::glb {
namespace {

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

// Puts a texture, if there is one, in `owner` with any `more` properties.
void PutTexture(const Texture& texture, const char* name, Json& owner, Writer& writer,
                Json more = Json::object()) {
  if (texture.image == kNone) return;
  const int sampler = Intern("samplers",
                             {{"magFilter", texture.nearest ? kNearest : kLinear},
                              {"minFilter", texture.mipmaps ? kLinearMipmapLinear : kLinear},
                              {"wrapS", WrapCode(texture.wrap_u)},
                              {"wrapT", WrapCode(texture.wrap_v)}},
                             writer);
  Json& info = owner[name] = std::move(more);
  info["index"] = Intern("textures", {{"source", texture.image}, {"sampler", sampler}}, writer);
  if (texture.uv_set != 0) info["texCoord"] = texture.uv_set;
  if (texture.offset != glm::vec2(0) || texture.rotation_radians != 0 ||
      texture.scale != glm::vec2(1)) {
    writer.UseExtension("KHR_texture_transform");
    info["extensions"]["KHR_texture_transform"] = {{"offset", ToJson(texture.offset)},
                                                   {"rotation", texture.rotation_radians},
                                                   {"scale", ToJson(texture.scale)}};
  }
}

void PutEmission(const Material& material, Json& json, Writer& writer) {
  const glm::vec3 emissive = glm::max(material.emissive, 0.0F);
  const float strength = std::max(MaxComponent(emissive), 1.0F);
  json["emissiveFactor"] = ToJson(glm::min(emissive / strength, 1.0F));
  PutTexture(material.emissive_texture, "emissiveTexture", json, writer);
  if (strength > 1 && !material.unlit) {
    writer.UseExtension("KHR_materials_emissive_strength");
    json["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"] = strength;
  }
}

void WriteMaterial(const Material& material, Writer& writer) {
  Json pbr = {{"baseColorFactor", ToJson(glm::clamp(material.base_color, 0.0F, 1.0F))},
              {"metallicFactor", Fraction(material.metallic)},
              {"roughnessFactor", Fraction(material.roughness)}};
  PutTexture(material.base_color_texture, "baseColorTexture", pbr, writer);
  PutTexture(material.metallic_roughness_texture, "metallicRoughnessTexture", pbr, writer);

  Json json = {{"name", material.name},
               {"pbrMetallicRoughness", std::move(pbr)},
               {"doubleSided", material.double_sided}};
  PutTexture(material.normal_texture, "normalTexture", json, writer,
             {{"scale", material.normal_scale}});
  PutTexture(material.occlusion_texture, "occlusionTexture", json, writer,
             {{"strength", Fraction(material.occlusion_strength)}});
  PutEmission(material, json, writer);
  if (material.alpha_mode == AlphaMode::kBlend) json["alphaMode"] = "BLEND";
  if (material.alpha_mode == AlphaMode::kMask) {
    json["alphaMode"] = "MASK";
    json["alphaCutoff"] = std::max(material.alpha_cutoff, 0.0F);
  }
  if (material.unlit) {
    writer.UseExtension("KHR_materials_unlit");
    json["extensions"]["KHR_materials_unlit"] = Json::object();
  }
  writer.Add("materials", std::move(json));
}

bool LacksMaterial(const Mesh& mesh) {
  return std::ranges::count(mesh.primitives, kNone, &Primitive::material) > 0;
}

}  // namespace

absl::Status WriteMaterials(const Model& model, Writer& writer) {
  for (const Image& image : model.images) ORRERY_RETURN_IF_ERROR(WriteImage(image, writer));
  for (const Material& material : model.materials) WriteMaterial(material, writer);
  if (std::ranges::any_of(model.meshes, LacksMaterial)) WriteMaterial({.name = "default"}, writer);
  return absl::OkStatus();
}

int UvSetsNeeded(const Material& material) {
  int sets = 0;
  for (const Texture* texture :
       {&material.base_color_texture, &material.metallic_roughness_texture,
        &material.normal_texture, &material.occlusion_texture, &material.emissive_texture}) {
    if (texture->image != kNone) sets = std::max(sets, texture->uv_set + 1);
  }
  return sets;
}

}  // namespace orrery::assets::glb
