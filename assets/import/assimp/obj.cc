#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "assets/bundle/paths.h"
#include "assets/import/assimp/assimp.h"
#include "assets/import/assimp/convert.h"
#include "assets/import/assimp/obj_text.h"
#include "assets/import/assimp/read.h"
#include "assets/import/convert/recenter.h"
#include "assets/import/convert/vertex_colors.h"
#include "assets/import/convert/words.h"
#include "assets/import/source/unpack.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::assets {
namespace {

using assimp::TidyObjText;

// Numbers that the text leaves out keep their values.
void TakeMtlNumbers(Words& words, std::span<double> numbers) {
  for (double& number : numbers) {
    const std::optional<double> taken = words.TakeNumber();
    if (!taken) return;
    if (std::isfinite(*taken)) number = *taken;
  }
}

// From what follows a keyword such as "map_Kd": "-s 4 4 -clamp on old wood.png".
Surface::Map ParseMtlMap(Words words) {
  std::array<double, 3> offset = {0, 0, 0};
  std::array<double, 3> scale = {1, 1, 1};
  std::array<double, 3> unused{};
  Surface::Map map;
  while (words.Peek().starts_with('-')) {
    if (words.Skip("-o")) {
      TakeMtlNumbers(words, offset);
    } else if (words.Skip("-s")) {
      TakeMtlNumbers(words, scale);
    } else if (words.Skip("-t")) {
      TakeMtlNumbers(words, unused);
    } else if (words.Skip("-mm")) {
      TakeMtlNumbers(words, std::span(unused).first(2));
    } else if (words.Skip("-clamp")) {
      if (absl::EqualsIgnoreCase(ToAbsl(words.Take()), "on")) {
        map.sampling.wrap_u = map.sampling.wrap_v = Wrap::kClamp;
      }
    } else {
      // Any other option has one value, unless only the name is left.
      words.Take();
      Words after_value = words;
      after_value.Take();
      if (!after_value.AtEnd()) words = after_value;
    }
  }
  map.name = words.TakeLine();
  for (int axis = 0; axis < 2; ++axis) {
    map.sampling.offset[axis] = static_cast<float>(offset[axis]);
    if (scale[axis] != 0) map.sampling.scale[axis] = static_cast<float>(scale[axis]);
  }
  FlipVertically(map.sampling);
  return map;
}

// The material libraries of one model. Assimp ignores a texture's scale and offset, and loses its
// name if they have fewer than three numbers. So the textures are parsed here, and Assimp is given
// a placeholder for each.
class MtlLibraries {
 public:
  explicit MtlLibraries(const Bundle& bundle) : bundle_(bundle) {}

  // What follows "mtllib" is one name with spaces in it, or several names, or the name that the
  // library had before it was renamed along with the model.
  std::optional<std::string> Read(std::string_view names) {
    if (const Bundle::File* file = bundle_.Find(names)) return TextForAssimp(*file);
    std::string text;
    for (const absl::string_view name : absl::StrSplit(ToAbsl(names), ' ', absl::SkipEmpty())) {
      if (const Bundle::File* file = bundle_.Find(ToStd(name))) text += TextForAssimp(*file);
    }
    if (!text.empty()) return text;
    const Bundle::File* renamed = bundle_.Find(StemOf(bundle_.main().path) + ".mtl");
    return renamed ? std::optional(TextForAssimp(*renamed)) : std::nullopt;
  }

  void ReplacePlaceholders(Surface& surface) const {
    for (Surface::Map* map : {&surface.color_map, &surface.opacity_map, &surface.emissive_map,
                              &surface.normal_map, &surface.roughness_map, &surface.metallic_map}) {
      if (const auto found = maps_.find(map->name); found != maps_.end()) *map = found->second;
    }
  }

 private:
  std::string TextForAssimp(const Bundle::File& library) {
    const std::string tidy = TidyObjText(library.bytes);
    std::string text;
    for (const absl::string_view line : absl::StrSplit(tidy, '\n')) {
      Words words(ToStd(line));
      const std::string keyword = absl::AsciiStrToLower(ToAbsl(words.Take()));
      if ((keyword.starts_with("map_") || keyword == "bump" || keyword == "norm") &&
          !words.AtEnd()) {
        const std::string placeholder = absl::StrCat("?", maps_.size());
        Surface::Map& map = maps_[placeholder] = ParseMtlMap(words);
        map.name = NameFromModel(map.name, library);
        absl::StrAppend(&text, line.substr(0, keyword.size()), " ", placeholder, "\n");
      } else if (const absl::string_view grey = ToAbsl(words.Take());
                 (keyword == "kd" || keyword == "ke") && words.AtEnd()) {
        // One number stands for all three, and Assimp would take it for red.
        absl::StrAppend(&text, line, " ", grey, " ", grey, "\n");
      } else {
        absl::StrAppend(&text, line, "\n");
      }
    }
    return text;
  }

  // A library names a texture from its own folder, and the bundle looks from the model's.
  std::string NameFromModel(const std::string& name, const Bundle::File& library) const {
    const std::string& model = bundle_.main().path;
    const auto folder = [](const std::string& path) { return path.substr(0, path.rfind('/') + 1); };
    if (folder(library.path) == folder(model)) return name;
    const std::optional<size_t> found = Resolve(bundle_.files(), name, library.path);
    if (!found || &bundle_.files()[*found] == bundle_.Find(name)) return name;
    std::string path;
    for (const char letter : model) path += letter == '/' ? "../" : "";
    return path + bundle_.files()[*found].path;
  }

  const Bundle& bundle_;
  std::map<std::string, Surface::Map> maps_;  // By placeholder.
};

}  // namespace

absl::StatusOr<Asset> ImportObj(const Bundle& bundle) {
  std::set<std::string> missing;
  MtlLibraries mtl(bundle);
  const auto libraries = [&](std::string_view names) {
    const std::optional<std::string> text = mtl.Read(names);
    if (!text) missing.emplace(names);
    return std::optional(text.value_or(TidyObjText("")));
  };
  ORRERY_ASSIGN_OR_RETURN(const auto obj, assimp::ObjText::From(bundle.main().bytes));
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
