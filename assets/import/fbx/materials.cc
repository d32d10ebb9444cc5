#include "assets/import/fbx/materials.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <initializer_list>

#include "sim/base/text.h"

namespace orrery::assets::fbx {
namespace {

// Each tool's physically based shaders have properties of their own, beside or in place of FBX's.
// Of several names, the first that is there counts.
using Names = std::initializer_list<std::string_view>;

std::string_view FirstOf(const Object& material, Names names) {
  const auto found = std::ranges::find_if(
      names, [&](std::string_view name) { return material.properties.contains(name); });
  return found == names.end() ? "" : *found;
}

// A texture is named by the last part of its property: "3dsMax|main|base_color_map".
const Object* TextureOf(const Object& material, Names names) {
  for (const std::string_view name : names) {
    for (const Object::Link& link : material.parts) {
      if (link.property.substr(link.property.rfind('|') + 1) != name) continue;
      if (link.object->type() == "Texture") return link.object;
      const std::vector<const Object*> layers = link.object->Parts("Texture");
      if (link.object->type() == "LayeredTexture" && !layers.empty()) return layers.front();
    }
  }
  return nullptr;
}

std::string_view FileNameOf(const Object& object) {
  for (const char* field : {"RelativeFilename", "FileName", "Filename"}) {
    const std::string_view name = (*object.record)[field].Text();
    if (!name.empty()) return name;
  }
  return {};
}

// Text files hold Base64, in several strings.
std::string BytesOf(const Record& content, bool binary) {
  std::string bytes;
  for (size_t i = 0; i < content.values.size(); ++i) {
    std::string part(content.Text(i));
    if (binary || absl::Base64Unescape(ToAbsl(content.Text(i)), &part)) bytes += part;
  }
  return bytes;
}

float OpacityOf(const Object& material) {
  // Tools fill in one half of the pair and leave the other at 0 or 1, so the summary comes first.
  if (material.States("Opacity")) return static_cast<float>(material.Number("Opacity", 1));
  const glm::dvec3 color = material.Vector("TransparentColor");
  const double tint = (color.r + color.g + color.b) / 3;
  const double factor = material.Number("TransparencyFactor");
  // Beside a black colour, Maya writes a factor of 1 for what is opaque.
  return static_cast<float>(1 - (tint == 0 && factor < 1 ? factor : factor * tint));
}

std::optional<float> RoughnessOf(const Object& material) {
  const std::string_view name =
      FirstOf(material, {"Maya|roughness", "Maya|specularRoughness", "3dsMax|Parameters|roughness",
                         "3dsMax|main|roughness"});
  if (name.empty()) return std::nullopt;
  const bool glossiness = material.Number("3dsMax|Parameters|roughness_inv") == 1 ||
                          material.Number("3dsMax|main|useGlossiness") == 1;
  return glossiness ? 1 - material.Number(name) : material.Number(name);
}

const Object* Slot(const std::vector<const Object*>& objects, int slot) {
  return slot >= 0 && slot < std::ssize(objects) ? objects[slot] : nullptr;
}

}  // namespace

Materials::Materials(const ObjectGraph& graph) : binary_(graph.document().binary) {
  for (const Object* video : graph.All("Video")) {
    const Record& content = (*video->record)["Content"];
    if (!content.Text().empty()) contents_.try_emplace(FileNameOf(*video), &content);
  }
}

int Materials::Use(const Object& model, const Polygons& polygons, const PolygonGroup& group) {
  const Object* material = Slot(model.Parts("Material"), std::max(group.material_slot, 0));
  const Object* texture = Slot(model.Parts("Texture"), group.texture_slot);

  const auto [index, is_new] = indices_.try_emplace({material, texture}, surfaces_.size());
  if (is_new) {
    surfaces_.push_back(
        material ? ReadSurface(*material, polygons)
                 : PlainSurface(/*under_vertex_colors=*/!group.primitive.colors.empty()));
    if (texture) surfaces_.back().color_map = ReadMap(texture, polygons);
  }
  return index->second;
}

Surface Materials::ReadSurface(const Object& material, const Polygons& polygons) const {
  const auto map = [&](Names names) { return ReadMap(TextureOf(material, names), polygons); };
  const std::string_view color = FirstOf(
      material, {"Maya|base_color", "Maya|baseColor", "3dsMax|Parameters|base_color",
                 "3dsMax|main|baseColor", "3dsMax|main|basecolor", "DiffuseColor", "Diffuse"});
  const std::string_view metallic = FirstOf(
      material,
      {"Maya|metallic", "Maya|metalness", "3dsMax|Parameters|metalness", "3dsMax|main|metalness"});
  return {
      .name = material.name,
      .color = material.Vector(color, Surface().color),
      .color_map =
          map({"TEX_color_map", "baseColor", "base_color_map", "baseColorMap", "DiffuseColor"}),
      .opacity = OpacityOf(material),
      .opacity_map =
          map({"opacity_map", "cutout_map", "AlphaMap", "TransparentColor", "TransparencyFactor"}),
      .emissive = material.Vector("EmissiveColor") * material.Number("EmissiveFactor", 1),
      .emissive_map = map(
          {"TEX_emissive_map", "emissionColor", "emit_color_map", "emissionMap", "EmissiveColor"}),
      .normal_map = map({"TEX_normal_map", "normalCamera", "norm_map", "normalMap", "NormalMap",
                         "bump_map", "Bump"}),
      .occlusion_map = map({"TEX_ao_map", "ao_map", "ambientOcclusionMap"}),
      .shininess =
          static_cast<float>(material.Number("Shininess", material.Number("ShininessExponent"))),
      .roughness = RoughnessOf(material),
      .roughness_map = map({"TEX_roughness_map", "specularRoughness", "roughness_map",
                            "Roughness_Map", "roughnessMap"}),
      .metallic = static_cast<float>(material.Number(metallic)),
      .metallic_map = map({"TEX_metallic_map", "metalness", "metalness_map", "metalnessMap"}),
      // FBX has no flag for double-sided faces, and its tools draw both sides.
      .double_sided = true,
  };
}

Surface::Map Materials::ReadMap(const Object* texture, const Polygons& polygons) const {
  if (!texture) return {};
  std::vector<const Object*> namers = texture->Parts("Video");
  namers.push_back(texture);
  Surface::Map map;
  for (const Object* namer : namers) {
    const std::string_view name = FileNameOf(*namer);
    if (!name.empty()) map.name = name;
    if (const auto content = contents_.find(name);
        content != contents_.end() && map.embedded.empty()) {
      map.embedded = BytesOf(*content->second, binary_);
    }
  }

  const std::vector<std::string_view>& sets = polygons.uv_set_names;
  const std::string_view set = texture->Text("UVSet");
  map.sampling = {
      .uv_set = sets.size() == 2 && set != sets[0] && set == sets[1] ? 1 : 0,
      .wrap_u = texture->Number("WrapModeU") == 0 ? Wrap::kRepeat : Wrap::kClamp,
      .wrap_v = texture->Number("WrapModeV") == 0 ? Wrap::kRepeat : Wrap::kClamp,
      .offset = texture->Vector("Translation"),
      .rotation_radians = static_cast<float>(glm::radians(texture->Vector("Rotation").z)),
      .scale = texture->Vector("Scaling", glm::dvec3(1)),
  };
  FlipVertically(map.sampling);
  return map;
}

}  // namespace orrery::assets::fbx
