#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

namespace orrery::server {

// The contents of a file of tokens, keys or certificates. An error names the `flag` that gave the
// path.
absl::StatusOr<std::string> ReadSecretBytes(std::string_view flag, const std::string& path);

// The same as text, however an editor saved it.
absl::StatusOr<std::string> ReadSecretFile(std::string_view flag, const std::string& path);

}  // namespace orrery::server
