#include "server/access/grant.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <array>

#include "server/secrets/secrets.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

// In the order of Role.
constexpr std::array<std::string_view, 4> kRoleNames = {"none", "player", "viewer", "admin"};

// Other sessions' secrets are all hexadecimal.
constexpr char kPlayerSessionPrefix = 'p';
constexpr size_t kOwnerDigits = 15;

}  // namespace

std::string_view NameOf(Role role) { return kRoleNames[static_cast<size_t>(role)]; }

std::optional<Role> RoleNamed(std::string_view name) {
  for (const Role role : {Role::kPlayer, Role::kViewer, Role::kAdmin}) {
    if (absl::EqualsIgnoreCase(ToAbsl(name), ToAbsl(NameOf(role)))) return role;
  }
  return std::nullopt;
}

std::string Grant::SessionPrefix() const {
  const std::string owner =
      subject.empty() ? "audiences " + absl::StrJoin(audiences, "\n") : "subject " + subject;
  return kPlayerSessionPrefix + Fingerprint(owner).substr(0, kOwnerDigits);
}

std::string CallerName(const Grant& grant, std::string_view address) {
  // The name travels between pods as metadata, which holds only printable ASCII.
  if (!grant.subject.empty()) return "subject " + absl::CHexEscape(grant.subject);
  if (!grant.token_id.empty()) return "token " + grant.token_id;
  return "address " + std::string(address);
}

bool IsPlayersSession(std::string_view secret) { return secret.starts_with(kPlayerSessionPrefix); }

absl::Status Expired(const Grant& grant) {
  return Unauthenticated("TOKEN_EXPIRED", "the %s expired at %s; get a new one",
                         grant.picture.empty() ? "token" : "signed URL",
                         absl::FormatTime("%FT%TZ", grant.expiry, absl::UTCTimeZone()));
}

absl::Status Revoked() {
  return Unauthenticated("INVALID_TOKEN", "the token file no longer gives this token its role");
}

}  // namespace orrery::server
