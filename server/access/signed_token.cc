#include "server/access/signed_token.h"

#include <absl/strings/escaping.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <jwt/jwt.hpp>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

// How far another signer's clock may be ahead, for `nbf`.
constexpr absl::Duration kClockSkew = absl::Minutes(1);

// jwt::decode would parse a stranger's JSON first, abort on an algorithm that it does not know, and
// compare in a time that depends on the guess. Here nothing is read before the signature holds, and
// the header has no say in the algorithm.
bool IsSignedBy(std::string_view token, std::string_view key) {
  if (std::ranges::count(token, '.') != 2) return false;
  const size_t dot = token.rfind('.');
  const std::string text(token.substr(0, dot));
  const auto [mac, error] = jwt::HMACSign<jwt::algo::HS256>::sign({key.data(), key.size()}, text);
  const std::string expected = absl::WebSafeBase64Escape(mac);
  const std::string_view given = token.substr(dot + 1);
  return !error && given.size() == expected.size() &&
         CRYPTO_memcmp(given.data(), expected.data(), expected.size()) == 0;
}

absl::Time TimeOf(const nlohmann::json& seconds) {
  return absl::UnixEpoch() + absl::Seconds(seconds.get<double>());
}

absl::Status BadClaims() {
  return Unauthenticated(
      "INVALID_TOKEN",
      "the token's claims are wrong: it needs role (admin, viewer or player) and "
      "exp; world and sub are strings, and audiences is a list of them");
}

// Throws if a claim is missing, or of another type.
absl::StatusOr<Grant> ReadClaims(const nlohmann::json& claims, absl::Time now) {
  Grant grant = {.role = RoleNamed(claims.value("role", "")).value_or(Role::kNone),
                 .world = claims.value("world", ""),
                 .subject = claims.value("sub", ""),
                 .audiences = claims.value("audiences", std::vector<std::string>()),
                 .picture = claims.value("picture", ""),
                 .expiry = TimeOf(claims.at("exp"))};
  if ((grant.role == Role::kNone) == grant.picture.empty()) return BadClaims();
  if (now >= grant.expiry) return Expired(grant);
  if (claims.contains("nbf") && now + kClockSkew < TimeOf(claims.at("nbf"))) {
    return Unauthenticated("INVALID_TOKEN", "the token is not good yet: its nbf is in the future");
  }
  return grant;
}

}  // namespace

std::string SignToken(const Grant& grant, std::string_view key) {
  jwt::jwt_object token(jwt::params::algorithm("HS256"),
                        jwt::params::secret(jwt::string_view(key.data(), key.size())));
  if (grant.role != Role::kNone) token.add_claim("role", std::string(NameOf(grant.role)));
  if (!grant.world.empty()) token.add_claim("world", grant.world);
  if (!grant.subject.empty()) token.add_claim("sub", grant.subject);
  if (!grant.audiences.empty()) token.add_claim("audiences", grant.audiences);
  if (!grant.picture.empty()) token.add_claim("picture", grant.picture);
  token.add_claim("exp", absl::ToUnixSeconds(grant.expiry));
  return token.signature();
}

absl::StatusOr<Grant> VerifyToken(std::string_view token, std::string_view key, absl::Time now) {
  if (!IsSignedBy(token, key)) {
    return Unauthenticated("INVALID_TOKEN",
                           "the token is not in this server's token file, nor signed with its key");
  }
  const size_t start = token.find('.') + 1;
  std::string payload;
  if (!absl::WebSafeBase64Unescape(ToAbsl(token.substr(start, token.rfind('.') - start)),
                                   &payload)) {
    return BadClaims();
  }
  try {
    return ReadClaims(nlohmann::json::parse(payload), now);
  } catch (const nlohmann::json::exception&) {
    return BadClaims();
  }
}

}  // namespace orrery::server
