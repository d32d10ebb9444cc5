#include "server/access/signed_token.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <jwt/jwt.hpp>
#include <vector>

#include "server/secrets/secrets.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

// How far another signer's clock may be ahead, for `nbf`.
constexpr absl::Duration kClockSkew = absl::Minutes(1);

// A token's header or its claims. If the part is not JSON, the result is no object.
nlohmann::json DecodePart(absl::string_view part) {
  std::string text;
  if (!absl::WebSafeBase64Unescape(part, &text)) return nullptr;
  return nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
}

// `aud` is one name or a list of names.
bool IsForAudience(const nlohmann::json& claims, std::string_view audience) {
  const auto given = claims.find("aud");
  if (given == claims.end()) return false;
  const nlohmann::json wanted = std::string(audience);
  return *given == wanted ||
         (given->is_array() && std::find(given->begin(), given->end(), wanted) != given->end());
}

absl::Time TimeOf(const nlohmann::json& seconds) {
  return absl::UnixEpoch() + absl::Seconds(seconds.get<double>());
}

absl::Status BadClaims() {
  return Unauthenticated(
      "INVALID_TOKEN",
      "the token's claims are wrong: it needs role (admin, viewer or player) and "
      "exp; world, sub and jti are strings, audiences and models are lists of them, and "
      "rules is an object");
}

// Throws if a claim is missing, or of another type.
absl::StatusOr<Grant> ReadClaims(const nlohmann::json& claims, absl::Time now) {
  Grant grant = {.role = RoleNamed(claims.value("role", "")).value_or(Role::kNone),
                 .world = claims.value("world", ""),
                 .subject = claims.value("sub", ""),
                 .audiences = claims.value("audiences", std::vector<std::string>()),
                 .picture = claims.value("picture", ""),
                 .expiry = TimeOf(claims.at("exp"))};
  if (claims.contains("models")) {
    grant.models.patterns = claims.at("models").get<std::vector<std::string>>();
  }
  if (grant.is_player() && claims.contains("rules")) {
    if (!claims.at("rules").is_object()) return BadClaims();
    grant.rules = claims.at("rules").dump();
    grant.jti = claims.value("jti", "");
    if (grant.jti.empty()) grant.jti = Fingerprint(claims.dump());
  }
  if ((grant.role == Role::kNone) == grant.picture.empty()) return BadClaims();
  if (now >= grant.expiry) return Expired(grant);
  if (claims.contains("nbf") && now + kClockSkew < TimeOf(claims.at("nbf"))) {
    return Unauthenticated("INVALID_TOKEN", "the token is not good yet: its nbf is in the future");
  }
  return grant;
}

}  // namespace

std::string SignToken(const Grant& grant, std::string_view key, std::string_view audience) {
  jwt::jwt_object token(jwt::params::algorithm("HS256"),
                        jwt::params::secret(jwt::string_view(key.data(), key.size())));
  if (grant.role != Role::kNone) token.add_claim("role", std::string(NameOf(grant.role)));
  if (!grant.world.empty()) token.add_claim("world", grant.world);
  if (!grant.subject.empty()) token.add_claim("sub", grant.subject);
  if (!grant.audiences.empty()) token.add_claim("audiences", grant.audiences);
  if (grant.models.limited()) token.add_claim("models", *grant.models.patterns);
  if (!audience.empty()) token.add_claim("aud", std::string(audience));
  if (!grant.picture.empty()) token.add_claim("picture", grant.picture);
  if (!grant.rules.empty()) {
    token.payload().add_claim("rules", nlohmann::json::parse(grant.rules));
    token.add_claim("jti", grant.jti);
  }
  token.add_claim("exp", absl::ToUnixSeconds(grant.expiry));
  return token.signature();
}

// jwt::decode would parse a stranger's JSON first, abort on an algorithm that it does not know, and
// compare in a time that depends on the guess. Here nothing is read before the signature holds, and
// the header has no say in the algorithm.
bool IsSignedBy(std::string_view token, std::string_view key) {
  if (key.empty() || std::ranges::count(token, '.') != 2) return false;
  const size_t dot = token.rfind('.');
  const std::string text(token.substr(0, dot));
  const auto [mac, error] = jwt::HMACSign<jwt::algo::HS256>::sign({key.data(), key.size()}, text);
  const std::string expected = absl::WebSafeBase64Escape(mac);
  const std::string_view given = token.substr(dot + 1);
  return !error && given.size() == expected.size() &&
         CRYPTO_memcmp(given.data(), expected.data(), expected.size()) == 0;
}

absl::StatusOr<Grant> VerifyToken(std::string_view token, std::string_view key, absl::Time now,
                                  std::string_view audience) {
  if (!IsSignedBy(token, key)) {
    return Unauthenticated("INVALID_TOKEN",
                           "the token is not in this server's token file, nor signed with its key");
  }
  const std::vector<absl::string_view> parts = absl::StrSplit(ToAbsl(token), '.');
  try {
    // RFC 7515 has a recipient refuse any critical extension that it does not implement.
    if (DecodePart(parts[0]).contains("crit")) {
      return Unauthenticated("INVALID_TOKEN",
                             "the token's header has crit, and this server knows no extension");
    }
    const nlohmann::json claims = DecodePart(parts[1]);
    if (!audience.empty() && !IsForAudience(claims, audience)) {
      return Unauthenticated("INVALID_TOKEN", "the token's aud does not name %s (--token-audience)",
                             Quoted(audience));
    }
    return ReadClaims(claims, now);
  } catch (const nlohmann::json::exception&) {
    return BadClaims();
  }
}

}  // namespace orrery::server
