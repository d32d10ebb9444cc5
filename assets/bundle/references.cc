#include "assets/bundle/references.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "assets/bundle/encodings.h"
#include "assets/bundle/format.h"
#include "assets/bundle/paths.h"
#include "sim/base/text.h"

namespace orrery::assets {
namespace {

using Names = std::vector<std::string>;

constexpr size_t kMaxPathBytes = 1024;

Names InGltf(std::string_view bytes) {
  if (bytes.starts_with("glTF") && bytes.size() >= 20) {
    bytes = bytes.substr(20, NumberAt<uint32_t>(bytes, 12));
  }
  const auto root = nlohmann::json::parse(PlainText(bytes), nullptr, /*allow_exceptions=*/false,
                                          /*ignore_comments=*/true);
  Names names;
  for (const char* list : {"buffers", "images"}) {
    if (!root.contains(list)) continue;
    for (const nlohmann::json& item : root[list]) {
      if (!item.contains("uri") || !item["uri"].is_string()) continue;
      const auto& uri = item["uri"].get_ref<const std::string&>();
      if (!uri.starts_with("data:")) names.push_back(uri);
    }
  }
  return names;
}

// Removes a line's first word, and returns it.
absl::string_view TakeWord(absl::string_view& line) {
  line = absl::StripAsciiWhitespace(line);
  const absl::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = absl::StripLeadingAsciiWhitespace(line.substr(word.size()));
  return word;
}

Names InObj(std::string_view filename, std::string_view bytes) {
  const std::string text = PlainText(bytes);
  Names names;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (TakeWord(line) != "mtllib") continue;
    // The line is one name with spaces in it, or several names. Often it is neither, because both
    // files have been renamed since.
    names.emplace_back(line);
    while (!line.empty()) names.emplace_back(TakeWord(line));
    names.push_back(StemOf(filename) + ".mtl");
  }
  return names;
}

Names InPly(std::string_view bytes) {
  const std::string header = PlainText(bytes.substr(0, bytes.find("end_header")));
  Names names;
  for (absl::string_view line : absl::StrSplit(header, '\n')) {
    if (TakeWord(line) == "comment" && absl::EqualsIgnoreCase(TakeWord(line), "TextureFile")) {
      names.emplace_back(line);
    }
  }
  return names;
}

// The string that ends at `end`: after its length in a binary file, or between quotes or tags.
std::string_view StringEndingAt(std::string_view bytes, size_t end) {
  for (size_t size = 1; size < std::min(end, kMaxPathBytes); ++size) {
    const size_t start = end - size;
    const bool counted = start >= 4 && NumberAt<uint32_t>(bytes, start - 4) == size;
    if (counted || bytes[start - 1] == '"' || bytes[start - 1] == '>') {
      return bytes.substr(start, size);
    }
  }
  return {};
}

// Every string that ends in an image's extension.
Names ImagesIn(std::string_view bytes) {
  Names names;
  for (size_t dot = bytes.find('.'); dot != std::string_view::npos;
       dot = bytes.find('.', dot + 1)) {
    if (dot + 4 > bytes.size() || !absl::ascii_isalpha(bytes[dot + 1])) continue;
    for (const size_t size : {4, 5}) {
      if (!HasImageExtension(bytes.substr(dot, size))) continue;
      names.emplace_back(StringEndingAt(bytes, std::min(dot + size, bytes.size())));
    }
  }
  return names;
}

Names InCollada(std::string_view bytes) {
  Names names = ImagesIn(absl::StrReplaceAll(PlainText(bytes), {{"<![CDATA[", ""}}));
  for (std::string& name : names) absl::StrReplaceAll({{"&amp;", "&"}, {"&apos;", "'"}}, &name);
  return names;
}

// FBX and .x files come as either text or binary.
Names InTextOrBinary(std::string_view bytes) {
  const bool utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  return utf16 ? ImagesIn(PlainText(bytes)) : ImagesIn(bytes);
}

// Removes the options before a texture's name: "-s 1 1 1 -clamp on -imfchan r wood.png".
void SkipTextureOptions(absl::string_view& line) {
  while (absl::StartsWith(line, "-")) {
    TakeWord(line);
    TakeWord(line);
    float number = 0;
    for (absl::string_view rest = line; absl::SimpleAtof(TakeWord(rest), &number);) line = rest;
  }
}

}  // namespace

std::vector<std::string> ReferencesInModel(std::string_view filename, std::string_view bytes) {
  const std::optional<ModelFormat> format = DetectFormat(filename, bytes);
  if (!format) return {};
  switch (*format) {
    case ModelFormat::kGltf:
      return InGltf(bytes);
    case ModelFormat::kFbx:
      return InTextOrBinary(bytes);
    case ModelFormat::kDirectX:
      return InTextOrBinary(UncompressedDirectX(bytes).value_or(""));
    case ModelFormat::kCollada:
      return InCollada(bytes);
    case ModelFormat::kObj:
      return InObj(filename, bytes);
    case ModelFormat::kPly:
      return InPly(bytes);
    case ModelFormat::kBvh:
    case ModelFormat::kStl:
    case ModelFormat::k3mf:
      break;
  }
  return {};
}

std::vector<std::string> ReferencesInMtl(std::string_view bytes) {
  const std::string text = PlainText(bytes);
  Names names;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::string keyword = absl::AsciiStrToLower(TakeWord(line));
    if (!keyword.starts_with("map_") && keyword != "bump" && keyword != "norm") continue;
    SkipTextureOptions(line);
    names.emplace_back(line);
  }
  return names;
}

}  // namespace orrery::assets
