#include "assets/import/gltf/gltf.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "assets/import/convert/recenter.h"
#include "assets/import/convert/reorient.h"
#include "assets/import/gltf/clips.h"
#include "assets/import/gltf/document.h"
#include "assets/import/gltf/meshes.h"
#include "assets/import/gltf/nodes.h"
#include "assets/import/gltf/specular_glossiness.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace {

// Extensions that are read, or that say nothing about pose or look.
constexpr std::string_view kUnderstood[] = {
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
};

// Families that change only the look, so that a model is still of use without them.
constexpr std::string_view kCosmetic[] = {"_materials_", "_texture_", "_lights_", "_technique",
                                          "VRM"};

bool IsUnderstood(std::string_view extension) {
  return std::ranges::find(kUnderstood, extension) != std::end(kUnderstood);
}

bool IsCosmetic(std::string_view extension) {
  return std::ranges::any_of(kCosmetic, [&](std::string_view family) {
    return extension.find(family) != std::string_view::npos;
  });
}

absl::Status CheckExtensions(const tinygltf::Model& gltf, std::vector<std::string>& warnings) {
  for (const std::string& extension : gltf.extensionsRequired) {
    if (IsUnderstood(extension) || IsCosmetic(extension)) continue;
    return InvalidArgument("UNSUPPORTED_EXTENSION",
                           "the file requires the glTF extension %s, which is not supported; "
                           "export the model without it",
                           Quoted(extension));
  }
  for (const auto* list : {&gltf.extensionsUsed, &gltf.extensionsRequired}) {
    for (const std::string& extension : *list) {
      if (IsUnderstood(extension)) continue;
      warnings.push_back(absl::StrFormat("the glTF extension %s is ignored", Quoted(extension)));
    }
  }
  return absl::OkStatus();
}

// tinygltf has the nodes' positions as doubles.
ExactPlaces PlacesOf(const tinygltf::Model& gltf, const Asset& asset) {
  ExactPlaces places;
  for (int node = 0; node < std::ssize(asset.nodes); ++node) {
    if (!asset.nodes[node].source_index) continue;
    const tinygltf::Node& source = gltf.nodes[*asset.nodes[node].source_index];
    if (source.matrix.empty() && source.translation.empty()) continue;
    const double* const xyz =
        source.matrix.empty() ? source.translation.data() : &source.matrix[12];
    places.node_positions[node] = {xyz[0], xyz[1], xyz[2]};
  }
  return places;
}

// Avatars of VRM 0.x face -Z. Since 1.0 they face +Z, as other glTF models do.
bool IsEarlyVrm(const tinygltf::Model& gltf) {
  return std::ranges::count(gltf.extensionsUsed, "VRM") > 0 &&
         std::ranges::count(gltf.extensionsUsed, "VRMC_vrm") == 0;
}

void DropRepeats(std::vector<std::string>& warnings) {
  std::set<std::string> seen;
  std::erase_if(warnings, [&](const std::string& text) { return !seen.insert(text).second; });
}

}  // namespace

absl::StatusOr<Asset> ImportGltf(const Bundle& bundle) {
  gltf::Document document;
  ORRERY_RETURN_IF_ERROR(gltf::OpenDocument(bundle, document));
  Asset asset;
  ORRERY_RETURN_IF_ERROR(CheckExtensions(document.gltf, asset.warnings));
  ORRERY_RETURN_IF_ERROR(gltf::ReadNodes(document, asset));
  asset.variants = document.variants;
  TextureDecoder textures(bundle.limits());
  ORRERY_RETURN_IF_ERROR(gltf::ReadMeshes(document, textures, asset));
  ORRERY_RETURN_IF_ERROR(textures.refusal());
  gltf::DropUnusedImages(asset);
  ORRERY_RETURN_IF_ERROR(gltf::ReadClips(document, asset));
  Recenter(PlacesOf(document.gltf, asset), asset);
  if (IsEarlyVrm(document.gltf)) Reorient(glm::mat3(-1, 0, 0, 0, 1, 0, 0, 0, -1), 1, asset);
  DropRepeats(asset.warnings);
  return asset;
}

}  // namespace orrery::assets
