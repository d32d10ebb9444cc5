#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "assets/bundle/encodings.h"
#include "assets/bundle/paths.h"
#include "assets/import/assimp/assimp.h"
#include "assets/import/assimp/convert.h"
#include "assets/import/assimp/read.h"
#include "sim/base/error.h"
#include "sim/math/color.h"

namespace orrery::assets {
namespace {

// An OBJ or MTL file as Assimp needs it. It passes over an indented line and a number such as ".5",
// stumbles on a comment after numbers, and refuses a file of only a few bytes.
std::string TidyObjText(std::string_view bytes) {
  const std::string text = PlainText(bytes);
  std::string tidy = "# Long enough for Assimp.\n";
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    const absl::string_view keyword = line.substr(0, line.find_first_of(" \t"));
    if (absl::StartsWith(keyword, "v") || keyword == "f" || keyword == "l" || keyword == "p") {
      line = absl::StripTrailingAsciiWhitespace(line.substr(0, line.find('#')));
      tidy += absl::StrReplaceAll(line, {{" .", " 0."}, {"\t.", " 0."}});
    } else {
      tidy += ToStd(line);
    }
    tidy += '\n';
  }
  return tidy;
}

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

// Scanners and sculpting tools write them as they are shown.
void LinearizeVertexColors(Asset& asset) {
  for (Mesh& mesh : asset.meshes) {
    for (Primitive& primitive : mesh.primitives) {
      const bool bytes = std::ranges::any_of(
          primitive.colors, [](const glm::vec3& color) { return MaxComponent(color) > 2; });
      for (glm::vec4& color : primitive.colors) {
        const glm::vec3 shown = glm::vec3(color) / (bytes ? 255.0F : 1.0F);
        color = Color{shown.r, shown.g, shown.b}.Linear();
      }
    }
  }
}

}  // namespace

absl::StatusOr<Asset> ImportObj(const Bundle& bundle) {
  std::set<std::string> missing;
  const auto libraries = [&](std::string_view names) {
    const std::optional<std::string> text = ReadLibraries(names, bundle);
    if (!text) missing.emplace(names);
    return std::optional(text.value_or(TidyObjText("")));
  };
  ORRERY_ASSIGN_OR_RETURN(const auto scene,
                          assimp::ReadScene(TidyObjText(bundle.main().bytes), "obj", libraries));
  const bool without_root = scene->mRootNode->mNumMeshes == 0;
  ORRERY_ASSIGN_OR_RETURN(Asset asset, assimp::ConvertScene(*scene, without_root));
  if (asset.meshes.empty()) return InvalidArgument("INVALID_MODEL", "it has no faces or vertices");
  for (const std::string& name : missing) {
    asset.warnings.push_back(absl::StrFormat(
        "material library %s is missing; send it in a zip with the model", Quoted(name)));
  }

  std::vector<Surface> surfaces = assimp::ReadSurfaces(*scene);
  for (Surface& surface : surfaces) {
    surface.double_sided =
        true;  // OBJ has no flag for double-sided faces, and its winding is often careless.
    if (surface.name == AI_DEFAULT_MATERIAL_NAME) surface.color = Surface().color;
  }
  ORRERY_RETURN_IF_ERROR(AddMaterials(surfaces, bundle, asset));
  LinearizeVertexColors(asset);
  return asset;
}

}  // namespace orrery::assets
