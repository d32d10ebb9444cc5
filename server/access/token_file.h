#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <string_view>

#include "server/access/grant.h"

namespace orrery::server {

// Reads lines of `ROLE TOKEN`, with blank lines and # comments, into each token's role. An error
// names the line and quotes none of it, since any word may be a token.
absl::StatusOr<std::map<std::string, Role>> ParseTokenFile(std::string_view text);

}  // namespace orrery::server
