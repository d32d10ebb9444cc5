// What wraps a glTF file's JSON and data: GLB chunks, text encodings and data URIs.

#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>

namespace orrery::assets::gltf {

struct Container {
  std::string json;                        // Valid UTF-8.
  std::optional<std::string_view> binary;  // A GLB's BIN chunk, inside the file's bytes.
};

// `file` is a GLB, or JSON in any encoding that editors save.
absl::StatusOr<Container> OpenContainer(std::string_view file);

bool IsDataUri(std::string_view uri);
absl::StatusOr<std::string> DecodeDataUri(std::string_view uri);

}  // namespace orrery::assets::gltf
