#include "server/access/verified_tokens.h"

namespace orrery::server {

void VerifiedTokens::Add(const std::string& fingerprint, const Grant& grant) {
  const std::lock_guard lock(mutex_);
  if (grants_.size() == kMostTokens) grants_.clear();
  grants_.insert_or_assign(fingerprint, grant);
}

std::optional<Grant> VerifiedTokens::Find(const std::string& fingerprint, absl::Time now) const {
  const std::lock_guard lock(mutex_);
  const auto found = grants_.find(fingerprint);
  if (found == grants_.end() || now >= found->second.expiry) return std::nullopt;
  return found->second;
}

}  // namespace orrery::server
