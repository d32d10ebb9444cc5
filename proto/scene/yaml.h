#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "proto/fields/node.h"

namespace orrery {

// One YAML document in UTF-8, with its aliases and merge keys (<<) expanded. An error begins
// "FILE:LINE: ".
absl::StatusOr<fields::Node> ParseYaml(const std::string& text, std::string_view file);

}  // namespace orrery
