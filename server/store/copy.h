#pragma once

#include "server/store/store.h"

namespace orrery::server {

// The secret that signs tokens and URLs.
inline constexpr std::string_view kSigningKeyName = "signing-key";

// Copies the models, worlds and signing key to a store that has never had any. Nothing else may be
// using either.
absl::Status CopyStore(Store& from, Store& to);

}  // namespace orrery::server
