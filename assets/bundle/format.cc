#include "assets/bundle/format.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdint>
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

// A binary STL file has no signature, but its count of triangles gives its size.
bool IsBinaryStl(std::string_view bytes) {
  return bytes.size() > 84 && bytes.size() == 84 + uint64_t{50} * NumberAt<uint32_t>(bytes, 80);
}

}  // namespace

std::optional<ModelFormat> FormatByContent(std::string_view bytes) {
  if (bytes.starts_with("glTF")) return ModelFormat::kGltf;
  if (bytes.starts_with("Kaydara FBX Binary")) return ModelFormat::kFbx;

  const std::string text = PlainText(bytes.substr(0, kHeadBytes));
  const absl::string_view head = absl::StripLeadingAsciiWhitespace(text);
  if (absl::StartsWith(head, "xof ")) return ModelFormat::kDirectX;
  if (absl::StartsWithIgnoreCase(head, "ply") && absl::StrContains(head, "format ")) {
    return ModelFormat::kPly;
  }
  if (IsBinaryStl(bytes)) return ModelFormat::kStl;
  if (absl::StrContains(head, '\0')) return std::nullopt;
  if (absl::StartsWith(head, "{")) return ModelFormat::kGltf;
  if (absl::StartsWithIgnoreCase(head, "HIERARCHY")) return ModelFormat::kBvh;
  if (absl::StartsWith(head, "<") && absl::StrContains(head, "<COLLADA")) {
    return ModelFormat::kCollada;
  }
  if (absl::StartsWithIgnoreCase(head, "solid") &&
      absl::StrContains(absl::AsciiStrToLower(head), "facet")) {
    return ModelFormat::kStl;
  }
  if (absl::StartsWith(head, "<") && absl::StrContains(head, "/3dmanufacturing/core/")) {
    return ModelFormat::k3mf;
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
  if (extension == "gltf" || extension == "glb" || extension == "vrm" || extension == "vrma") {
    return ModelFormat::kGltf;
  }
  if (extension == "fbx") return ModelFormat::kFbx;
  if (extension == "x") return ModelFormat::kDirectX;
  if (extension == "dae") return ModelFormat::kCollada;
  if (extension == "obj") return ModelFormat::kObj;
  if (extension == "bvh") return ModelFormat::kBvh;
  if (extension == "stl") return ModelFormat::kStl;
  if (extension == "ply") return ModelFormat::kPly;
  if (extension == "3mf") return ModelFormat::k3mf;
  return std::nullopt;
}

std::optional<ModelFormat> DetectFormat(std::string_view filename, std::string_view bytes) {
  const std::optional<ModelFormat> format = FormatByContent(bytes);
  return format ? format : FormatByName(filename);
}

}  // namespace orrery::assets
