// Grants as JSON Web Tokens, signed with HS256. docs/access.md lists the claims.

#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "server/access/grant.h"

namespace orrery::server {

// The grant has an expiry, in whole seconds. `audience` becomes the claim `aud`, unless it is
// empty.
std::string SignToken(const Grant& grant, std::string_view key, std::string_view audience = {});

// Whether `key` made the token's signature. An empty key has made none.
bool IsSignedBy(std::string_view token, std::string_view key);

// The grant in a token that `key` signed, and that is good at `now`. Unless `audience` is empty,
// the token's `aud` has to name it.
absl::StatusOr<Grant> VerifyToken(std::string_view token, std::string_view key, absl::Time now,
                                  std::string_view audience = {});

}  // namespace orrery::server
