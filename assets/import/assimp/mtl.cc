#include "assets/import/assimp/mtl.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <array>
#include <cmath>
#include <span>

#include "assets/bundle/paths.h"
#include "assets/import/assimp/obj_text.h"
#include "assets/import/convert/words.h"
#include "assets/import/source/unpack.h"
#include "sim/base/text.h"

namespace orrery::assets::assimp {
namespace {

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

}  // namespace

std::optional<std::string> MtlLibraries::Read(std::string_view names) {
  if (const Bundle::File* file = bundle_.Find(names)) return Rewrite(*file);
  std::string text;
  for (const absl::string_view name : absl::StrSplit(ToAbsl(names), ' ', absl::SkipEmpty())) {
    if (const Bundle::File* file = bundle_.Find(ToStd(name))) text += Rewrite(*file);
  }
  if (!text.empty()) return text;
  const Bundle::File* renamed = bundle_.Find(StemOf(bundle_.main().path) + ".mtl");
  return renamed ? std::optional(Rewrite(*renamed)) : std::nullopt;
}

void MtlLibraries::ReplacePlaceholders(Surface& surface) const {
  for (Surface::Map* map : {&surface.color_map, &surface.opacity_map, &surface.emissive_map,
                            &surface.normal_map, &surface.roughness_map, &surface.metallic_map}) {
    if (const auto found = maps_.find(map->name); found != maps_.end()) *map = found->second;
  }
}

std::string MtlLibraries::Rewrite(const Bundle::File& library) {
  const std::string tidy = TidyObjText(library.bytes);
  std::string text;
  for (const absl::string_view line : absl::StrSplit(tidy, '\n')) {
    absl::StrAppend(&text, RewriteLine(ToStd(line), library), "\n");
  }
  return text;
}

std::string MtlLibraries::RewriteLine(std::string_view line, const Bundle::File& library) {
  Words words(line);
  const absl::string_view written = ToAbsl(words.Take());
  const std::string keyword = absl::AsciiStrToLower(written);
  if (words.AtEnd()) return std::string(line);
  if (keyword.starts_with("map_") || keyword == "bump" || keyword == "norm") {
    const std::string placeholder = absl::StrCat("?", maps_.size());
    Surface::Map& map = maps_[placeholder] = ParseMtlMap(words);
    map.name = NameFromModel(map.name, library);
    return absl::StrCat(written, " ", placeholder);
  }

  // Assimp takes these for numbers, and fails.
  const bool is_color = keyword.size() == 2 && (keyword[0] == 'k' || keyword == "tf");
  if (keyword == "decal" || (is_color && (words.Skip("spectral") || words.Skip("xyz")))) return "";
  if (keyword == "d" && words.Skip("-halo")) return absl::StrCat("d ", ToAbsl(words.Take()));

  // One number stands for all three, and Assimp would take it for red.
  const absl::string_view grey = ToAbsl(words.Take());
  if (is_color && words.AtEnd()) return absl::StrCat(ToAbsl(line), " ", grey, " ", grey);
  return std::string(line);
}

// A library names a texture from its own folder, and the bundle looks from the model's.
std::string MtlLibraries::NameFromModel(const std::string& name,
                                        const Bundle::File& library) const {
  const std::string& model = bundle_.main().path;
  const auto folder = [](const std::string& path) { return path.substr(0, path.rfind('/') + 1); };
  if (folder(library.path) == folder(model)) return name;
  const std::optional<size_t> found = Resolve(bundle_.files(), name, library.path);
  if (!found || &bundle_.files()[*found] == bundle_.Find(name)) return name;
  std::string path;
  for (const char letter : model) path += letter == '/' ? "../" : "";
  return path + bundle_.files()[*found].path;
}

}  // namespace orrery::assets::assimp
