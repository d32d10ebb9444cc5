#include "assets/import/gltf/container.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <cstdint>

#include "assets/bundle/encodings.h"
#include "assets/import/gltf/invalid.h"
#include "sim/base/text.h"

namespace orrery::assets::gltf {
namespace {

using namespace std::string_view_literals;

constexpr size_t kHeaderBytes = 12;      // Magic, version, length.
constexpr size_t kChunkHeaderBytes = 8;  // Length, type.

std::string JsonText(std::string_view bytes) {
  std::string text = PlainText(bytes);
  // Some exporters pad with zeros, and DOS tools end a file with Ctrl-Z.
  text.erase(text.find_last_not_of("\0\x1A"sv) + 1);
  return text;
}

absl::StatusOr<Container> OpenGlb(std::string_view file) {
  if (file.size() < kHeaderBytes) return Invalid("the GLB file is cut short within its header");
  if (const uint32_t version = NumberAt<uint32_t>(file, 4); version != 2) {
    return Invalid("this is version %d of GLB; export the model as glTF 2.0", version);
  }
  const uint32_t length = NumberAt<uint32_t>(file, 8);
  if (length > file.size()) {
    return Invalid("the GLB file is cut short: it has %d of its %d bytes", file.size(), length);
  }

  std::optional<std::string_view> json;
  std::optional<std::string_view> binary;
  for (size_t offset = kHeaderBytes; offset + kChunkHeaderBytes <= length;) {
    const size_t size = NumberAt<uint32_t>(file, offset);
    const std::string_view type = file.substr(offset + 4, 4);
    offset += kChunkHeaderBytes;
    if (size > file.size() - offset) {
      return Invalid("a GLB chunk of %d bytes runs past the end of the file", size);
    }
    if (type == "JSON" && !json) json = file.substr(offset, size);
    if (type == "BIN\0"sv && !binary) binary = file.substr(offset, size);
    offset += size;
  }
  if (!json) return Invalid("the GLB file has no JSON chunk");
  return Container{JsonText(*json), binary};
}

}  // namespace

absl::StatusOr<Container> OpenContainer(std::string_view file) {
  if (file.starts_with("glTF")) return OpenGlb(file);
  return Container{JsonText(file)};
}

bool IsDataUri(std::string_view uri) { return absl::StartsWithIgnoreCase(ToAbsl(uri), "data:"); }

absl::StatusOr<std::string> DecodeDataUri(std::string_view uri) {
  const size_t comma = uri.find(',');
  if (comma == std::string_view::npos ||
      !absl::EndsWithIgnoreCase(ToAbsl(uri.substr(0, comma)), ";base64")) {
    return Invalid("its data URI is not marked as base64");
  }
  const std::string text = absl::StrReplaceAll(
      ToAbsl(uri.substr(comma + 1)),
      {{"%2B", "+"}, {"%2b", "+"}, {"%2F", "/"}, {"%2f", "/"}, {"%3D", "="}, {"%3d", "="}});
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes) && !absl::WebSafeBase64Unescape(text, &bytes)) {
    return Invalid("its data URI is not valid base64");
  }
  return bytes;
}

}  // namespace orrery::assets::gltf
