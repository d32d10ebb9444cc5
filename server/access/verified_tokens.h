#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>

#include "server/access/grant.h"

namespace orrery::server {

// The grants of signed tokens that have been verified. A player sends its token with every call,
// and verifying that costs several times as much as applying a steer. Thread-safe.
class VerifiedTokens {
 public:
  // When it has so many, it starts afresh.
  static constexpr size_t kMostTokens = 16'384;

  void Add(const std::string& fingerprint, const Grant& grant);
  // Nothing if the grant has expired by `now`.
  std::optional<Grant> Find(const std::string& fingerprint, absl::Time now) const;

 private:
  mutable std::mutex mutex_;
  // By the token's fingerprint, so that the time of a look-up tells nothing of any token.
  absl::flat_hash_map<std::string, Grant> grants_;
};

}  // namespace orrery::server
