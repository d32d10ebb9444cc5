#include "server/access/listed_tokens.h"

#include <utility>

#include "server/secrets/secrets.h"

namespace orrery::server {

void ListedTokens::Replace(const std::map<std::string, Role>& roles_by_token) {
  std::map<std::string, Entry> other;
  for (const auto& [token, role] : roles_by_token) other[Fingerprint(token)].role = role;

  std::unique_lock lock(mutex_);
  for (auto& [fingerprint, entry] : other) {
    const auto kept = entries_.find(fingerprint);
    if (kept == entries_.end() || kept->second.role != entry.role) continue;
    entry = std::move(kept->second);
    entries_.erase(kept);
  }
  entries_.swap(other);
  lock.unlock();
  for (auto& [fingerprint, removed] : other) removed.revocation.request_stop();
}

std::optional<Grant> ListedTokens::Find(const std::string& fingerprint) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(fingerprint);
  if (found == entries_.end()) return std::nullopt;
  return Grant{.role = found->second.role, .revoked = found->second.revocation.get_token()};
}

}  // namespace orrery::server
