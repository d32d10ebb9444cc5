// tinygltf takes a value of the wrong type for an absent one, drops what it cannot parse, and
// checks few indices. That would turn a broken file into a wrong pose, so the JSON is checked
// first.

#pragma once

#include <absl/status/statusor.h>

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace orrery::assets::gltf {

// Parses glTF 2.0. In the result, each property that the importer reads has its proper type and
// length, each index is in range, and a whole number is an integer however it was written.
absl::StatusOr<nlohmann::json> ParseChecked(std::string_view text);

}  // namespace orrery::assets::gltf
