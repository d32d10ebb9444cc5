#include <absl/strings/str_split.h>

#include <set>

#include "assets/bundle/paths.h"
#include "assets/import/assimp/assimp.h"
#include "assets/import/assimp/convert.h"
#include "assets/import/assimp/obj_text.h"
#include "assets/import/assimp/read.h"
#include "assets/import/convert/recenter.h"
#include "assets/import/convert/vertex_colors.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace {

using assimp::TidyObjText;

// What follows "mtllib" is one name with spaces in it, or several names, or the name that the
// library had before it was renamed along with the model.
std::optional<std::string> ReadLibraries(std::string_view names, const Bundle& bundle) {
  if (const Bundle::File* file = bundle.Find(names)) return TidyObjText(file->bytes);
  std::string text;
  for (const absl::string_view name : absl::StrSplit(ToAbsl(names), ' ', absl::SkipEmpty())) {
    if (const Bundle::File* file = bundle.Find(ToStd(name))) text += TidyObjText(file->bytes);
  }
  if (!text.empty()) return text;
  const Bundle::File* renamed = bundle.Find(StemOf(bundle.main().path) + ".mtl");
  return renamed ? std::optional(TidyObjText(renamed->bytes)) : std::nullopt;
}

}  // namespace

absl::StatusOr<Asset> ImportObj(const Bundle& bundle) {
  std::set<std::string> missing;
  const auto libraries = [&](std::string_view names) {
    const std::optional<std::string> text = ReadLibraries(names, bundle);
    if (!text) missing.emplace(names);
    return std::optional(text.value_or(TidyObjText("")));
  };
  ORRERY_ASSIGN_OR_RETURN(const auto obj, assimp::ObjText::From(bundle.main().bytes));
  ORRERY_ASSIGN_OR_RETURN(const auto scene, assimp::ReadScene(obj.text, "obj", libraries));
  const bool without_root = scene->mRootNode->mNumMeshes == 0;
  ORRERY_ASSIGN_OR_RETURN(Asset asset, assimp::ConvertScene(*scene, without_root));
  if (asset.meshes.empty()) return InvalidArgument("INVALID_MODEL", "it has no faces or vertices");
  for (const std::string& name : missing) {
    asset.warnings.push_back(absl::StrFormat(
        "material library %s is missing; send it in a zip with the model", Quoted(name)));
  }

  std::vector<Surface> surfaces = assimp::ReadSurfaces(*scene);
  for (Surface& surface : surfaces) {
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
