#include "assets/bundle/format.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <string>
#include <vector>

#include "assets/bundle/encodings.h"
#include "assets/bundle/paths.h"

namespace orrery::assets {
namespace {

// Enough to see past a licence in a comment.
constexpr size_t kHeadBytes = 16384;

bool IsObjVertex(absl::string_view line) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  float number = 0;
  return words.size() >= 4 && words[0] == "v" && absl::SimpleAtof(words[1], &number);
}

}  // namespace

std::optional<ModelFormat> FormatByContent(std::string_view bytes) {
  if (bytes.starts_with("glTF")) return ModelFormat::kGltf;
  if (bytes.starts_with("Kaydara FBX Binary")) return ModelFormat::kFbx;

  const std::string text = PlainText(bytes.substr(0, kHeadBytes));
  const absl::string_view head = absl::StripLeadingAsciiWhitespace(text);
  if (absl::StartsWith(head, "xof ")) return ModelFormat::kDirectX;
  if (absl::StrContains(head, '\0')) return std::nullopt;
  if (absl::StartsWith(head, "{")) return ModelFormat::kGltf;
  if (absl::StartsWithIgnoreCase(head, "HIERARCHY")) return ModelFormat::kBvh;
  if (absl::StartsWith(head, "<") && absl::StrContains(head, "<COLLADA")) {
    return ModelFormat::kCollada;
  }
  if (absl::StartsWith(head, "; FBX") || absl::StrContains(head, "FBXHeaderExtension:")) {
    return ModelFormat::kFbx;
  }
  const std::vector<absl::string_view> lines = absl::StrSplit(head, '\n');
  if (std::ranges::any_of(lines, IsObjVertex)) return ModelFormat::kObj;
  return std::nullopt;
}

std::optional<ModelFormat> FormatByName(std::string_view filename) {
  const std::string extension = ExtensionOf(filename);
  if (extension == "gltf" || extension == "glb" || extension == "vrm") return ModelFormat::kGltf;
  if (extension == "fbx") return ModelFormat::kFbx;
  if (extension == "x") return ModelFormat::kDirectX;
  if (extension == "dae") return ModelFormat::kCollada;
  if (extension == "obj") return ModelFormat::kObj;
  if (extension == "bvh") return ModelFormat::kBvh;
  return std::nullopt;
}

std::optional<ModelFormat> DetectFormat(std::string_view filename, std::string_view bytes) {
  const std::optional<ModelFormat> format = FormatByContent(bytes);
  return format ? format : FormatByName(filename);
}

}  // namespace orrery::assets
