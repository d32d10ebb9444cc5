#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

namespace orrery::server {

// The text of a file of tokens, keys or certificates, however an editor saved it. An error names
// the `flag` that gave the path.
absl::StatusOr<std::string> ReadSecretFile(std::string_view flag, const std::string& path);

}  // namespace orrery::server
