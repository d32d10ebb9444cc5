#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "proto/fields/node.h"

namespace orrery::server::http {

// The parameter that SignUrl adds.
inline constexpr std::string_view kSignatureParameter = "signature";

// A request's URL, decoded into valid UTF-8.
struct Target {
  std::vector<std::string> segments;  // "/" has one, which is empty.
  // A map, nested where names have dots. A parameter without "=" is "true".
  fields::Node parameters;
};

// Characters that a URL should escape, such as the | in a Blender clip's name, may come raw.
absl::StatusOr<Target> ParseTarget(std::string_view target);

}  // namespace orrery::server::http
