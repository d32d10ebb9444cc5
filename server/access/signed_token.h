// Grants as JSON Web Tokens, signed with HS256. docs/access.md lists the claims.

#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "server/access/grant.h"

namespace orrery::server {

// The grant has an expiry, in whole seconds.
std::string SignToken(const Grant& grant, std::string_view key);

// The grant in a token that `key` signed, and that is good at `now`.
absl::StatusOr<Grant> VerifyToken(std::string_view token, std::string_view key, absl::Time now);

}  // namespace orrery::server
