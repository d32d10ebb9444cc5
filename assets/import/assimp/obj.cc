#include <absl/strings/match.h>

#include <algorithm>
#include <set>

#include "assets/import/assimp/assimp.h"
#include "assets/import/assimp/convert.h"
#include "assets/import/assimp/mtl.h"
#include "assets/import/assimp/obj_text.h"
#include "assets/import/assimp/read.h"
#include "assets/import/convert/recenter.h"
#include "assets/import/convert/vertex_colors.h"
#include "sim/base/error.h"

namespace orrery::assets {

absl::StatusOr<Asset> ImportObj(const Bundle& bundle) {
  ORRERY_ASSIGN_OR_RETURN(const auto obj, assimp::ObjText::From(bundle.main().bytes));
  std::set<std::string> missing;
  assimp::MtlLibraries mtl(bundle);
  // Assimp gives a library's last material to faces that name none. That is a fair guess only if
  // no face does.
  const bool names_materials = absl::StrContains(obj.text, "\nusemtl");
  const auto libraries = [&](std::string_view names) {
    const std::optional<std::string> text = mtl.Read(names);
    if (!text) missing.emplace(names);
    return std::optional(text.value_or(assimp::TidyObjText("")) +
                         (names_materials ? "newmtl " AI_DEFAULT_MATERIAL_NAME "\n" : ""));
  };
  ORRERY_ASSIGN_OR_RETURN(const auto scene, assimp::ReadScene(obj.text, "obj", libraries));
  const bool without_root = scene->mRootNode->mNumMeshes == 0;
  ORRERY_ASSIGN_OR_RETURN(Asset asset, assimp::ConvertScene(*scene, without_root));
  if (asset.meshes.empty()) return InvalidArgument("INVALID_MODEL", "it has no faces or vertices");
  const auto restore_spaces = [](std::string& name) {
    std::ranges::replace(name, assimp::kSpaceInObjName, ' ');
  };
  for (Asset::Node& node : asset.nodes) restore_spaces(node.name);
  for (Mesh& mesh : asset.meshes) restore_spaces(mesh.name);
  for (const std::string& name : missing) {
    asset.warnings.push_back(absl::StrFormat(
        "material library %s is missing; send it in a zip with the model", Quoted(name)));
  }
  if (absl::StrContains(obj.text, "\ncstype")) {
    asset.warnings.emplace_back(
        "free-form curves and surfaces are left out; export them as polygons");
  }

  std::vector<Surface> surfaces = assimp::ReadSurfaces(*scene);
  for (Surface& surface : surfaces) {
    mtl.ReplacePlaceholders(surface);
    // OBJ has no flag for double-sided faces, and its winding is often careless.
    surface.double_sided = true;
    if (surface.name == AI_DEFAULT_MATERIAL_NAME || obj.has_polypaint) {
      surface.color = PlainSurface(obj.has_colors).color;
    }
  }
  ORRERY_RETURN_IF_ERROR(AddMaterials(surfaces, bundle, asset));
  if (obj.has_polypaint) DropVertexColorsUnderTextures(asset);
  LinearizeVertexColors(asset);
  ExactPlaces places;
  for (int mesh = 0; mesh < std::ssize(asset.meshes); ++mesh)
    places.mesh_origins[mesh] = obj.origin;
  Recenter(std::move(places), asset);
  return asset;
}

}  // namespace orrery::assets
