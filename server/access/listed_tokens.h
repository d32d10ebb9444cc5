#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "server/access/grant.h"

namespace orrery::server {

// The tokens of the token file, which may be replaced while calls are open. Thread-safe.
class ListedTokens {
 public:
  // Revokes the grants of each token that is gone, or that has another role now.
  void Replace(const std::map<std::string, Role>& roles_by_token);

  std::optional<Grant> Find(const std::string& fingerprint) const;

 private:
  struct Entry {
    Role role = Role::kNone;
    std::stop_source revocation;
  };

  mutable std::mutex mutex_;
  // By the token's fingerprint, so that the time of a look-up tells nothing of any token.
  std::map<std::string, Entry> entries_;
};

}  // namespace orrery::server
