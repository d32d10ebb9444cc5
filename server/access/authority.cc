#include "server/access/authority.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/time/clock.h>
#include <arpa/inet.h>

#include "server/access/secret_file.h"
#include "server/access/signed_token.h"
#include "server/access/token_file.h"
#include "server/secrets/secrets.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

constexpr size_t kKeyBytes = 32;
constexpr size_t kTokenBytes = 24;
constexpr size_t kTokenIdDigits = 16;
// {" in Base64, with which every JSON Web Token starts.
constexpr absl::string_view kSignedTokenStart = "eyJ";

absl::StatusOr<SigningKey> KeyOf(const Authority::Options& options, Authority::KeyStorage storage) {
  if (!options.signing_key.empty()) return SigningKey::FromText(options.signing_key);
  if (!options.signing_key_file.empty()) return SigningKey::FromFile(options.signing_key_file);
  ORRERY_ASSIGN_OR_RETURN(std::string stored, storage(RandomHex(kKeyBytes)));
  return SigningKey{.text = std::move(stored)};
}

}  // namespace

absl::StatusOr<Authority> Authority::Open(const Options& options, bool exposed,
                                          KeyStorage storage) {
  Authority authority;
  const bool has_key = !options.signing_key.empty() || !options.signing_key_file.empty();
  ORRERY_ASSIGN_OR_RETURN(authority.key_, KeyOf(options, storage));
  authority.audience_ = options.token_audience;
  authority.own_token_ = authority.AddAdminToken(RandomHex(kTokenBytes));

  if (!options.token_file.empty()) {
    ORRERY_RETURN_IF_ERROR(authority.LoadTokenFile(options.token_file));
  } else if ((exposed || has_key) && !options.allow_anonymous) {
    // The key's text comes first, so that a cluster's token is the same in every version.
    const SigningKey& key = authority.key_;
    authority.generated_token_ = authority.AddAdminToken(
        options.shared ? Fingerprint("admin " + (key.text.empty() ? key.bytes : key.text))
                       : RandomHex(kTokenBytes));
  } else {
    authority.requires_tokens_ = false;
  }
  return authority;
}

Authority Authority::OfKey(std::string key) {
  Authority authority;
  authority.key_.text = std::move(key);
  return authority;
}

absl::Status Authority::LoadTokenFile(const std::string& path) {
  ORRERY_ASSIGN_OR_RETURN(const std::string text, ReadSecretFile("--token-file", path));
  const auto tokens = ParseTokenFile(text);
  if (!tokens.ok()) return Within("--token-file " + Quoted(path), tokens.status());
  listed_->Replace(*tokens);
  return absl::OkStatus();
}

std::string Authority::AddAdminToken(std::string token) {
  admin_fingerprints_.insert(Fingerprint(token));
  return token;
}

absl::StatusOr<Grant> Authority::Identify(std::string_view authorization) const {
  const std::pair<absl::string_view, absl::string_view> words =
      absl::StrSplit(ToAbsl(authorization), absl::MaxSplits(' ', 1));
  const absl::string_view token = absl::StripAsciiWhitespace(words.second);
  const bool bearer = absl::EqualsIgnoreCase(words.first, "Bearer");
  const bool signature = words.first == "Signature";

  // A server without tokens still applies those that it signed, so that roles can be tried on it.
  if (!requires_tokens_ && !signature && !(bearer && absl::StartsWith(token, kSignedTokenStart))) {
    return Grant{.role = Role::kAdmin};
  }
  if (!signature && (!bearer || token.empty())) {
    return Unauthenticated("TOKEN_REQUIRED",
                           "this server needs a token; send it as Authorization: Bearer TOKEN");
  }
  const std::string fingerprint = Fingerprint(ToStd(token));
  std::optional<Grant> listed;
  if (bearer) {
    listed = admin_fingerprints_.contains(fingerprint) ? Grant{.role = Role::kAdmin}
                                                       : listed_->Find(fingerprint);
    std::optional<Grant> verified = verified_->Find(fingerprint, absl::Now());
    if (verified && !listed) return *std::move(verified);
  }
  absl::StatusOr<Grant> grant = listed ? *listed : Verify(ToStd(token));
  // A token is not accepted as a signature. Otherwise people would put tokens in URLs, and so in
  // logs.
  if (signature &&
      (grant.ok() ? grant->picture.empty() : ReasonOf(grant.status()) != "TOKEN_EXPIRED")) {
    return Unauthenticated("INVALID_SIGNATURE",
                           "the URL's signature is not this server's; get one from SignUrl");
  }
  if (!grant.ok() || !grant->picture.empty()) return grant;
  // The key goes into the id, because a weak token could be guessed from its plain hash in a log.
  grant->token_id = Fingerprint(key_.for_signing() + fingerprint).substr(0, kTokenIdDigits);
  if (!listed) verified_->Add(fingerprint, *grant);
  return grant;
}

absl::StatusOr<Grant> Authority::Verify(std::string_view token) const {
  const std::string& key = IsSignedBy(token, key_.bytes) ? key_.bytes : key_.text;
  return VerifyToken(token, key, absl::Now(), audience_);
}

std::string Authority::Sign(const Grant& grant) const {
  return SignToken(grant, key_.for_signing(), audience_);
}

bool IsLoopback(std::string_view address) {
  const std::string host(address.substr(0, address.rfind(':')));
  in_addr ip{};
  if (inet_pton(AF_INET, host.c_str(), &ip) == 1) return ntohl(ip.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "[::1]" || absl::EqualsIgnoreCase(host, "localhost");
}

}  // namespace orrery::server
