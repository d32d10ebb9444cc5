#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "server/access/grant.h"
#include "server/access/listed_tokens.h"
#include "server/access/signing_key.h"
#include "server/access/verified_tokens.h"

namespace orrery::server {

// Verifies callers' credentials, and signs new ones. Thread-safe.
class Authority {
 public:
  struct Options {
    std::string token_file;        // --token-file
    std::string signing_key;       // --signing-key
    std::string signing_key_file;  // --signing-key-file
    std::string token_audience;    // --token-audience
    bool allow_anonymous = false;  // --allow-anonymous
    bool shared = false;           // With other servers, which must accept the same tokens.
  };

  // Gives the signing key from an earlier run, or else stores and gives `fresh`.
  using KeyStorage = absl::FunctionRef<absl::StatusOr<std::string>(const std::string& fresh)>;

  // `exposed` is whether the server listens beyond loopback. `storage` is asked only if the options
  // give no key.
  static absl::StatusOr<Authority> Open(const Options& options, bool exposed, KeyStorage storage);

  // An authority that accepts only tokens signed with `key`.
  static Authority OfKey(std::string key);

  // `authorization` is "Bearer TOKEN", "Signature SIGNATURE" from a signed URL, or empty.
  absl::StatusOr<Grant> Identify(std::string_view authorization) const;

  // Replaces the listed tokens with the file's. After an error they stay as they were.
  absl::Status LoadTokenFile(const std::string& path);

  // A token; or, if the grant is for a picture, a URL's signature.
  std::string Sign(const Grant& grant) const;

  // If not, a caller without a token is an admin.
  bool requires_tokens() const { return requires_tokens_; }
  // The admin token that was made because tokens are required and none were given; or empty.
  const std::string& generated_token() const { return generated_token_; }
  // For the server's calls to itself.
  std::string own_authorization() const { return "Bearer " + own_token_; }

 private:
  Authority() = default;

  std::string AddAdminToken(std::string token);
  absl::StatusOr<Grant> Verify(std::string_view token) const;

  bool requires_tokens_ = true;
  SigningKey key_;
  std::string audience_;
  std::shared_ptr<ListedTokens> listed_ = std::make_shared<ListedTokens>();
  std::shared_ptr<VerifiedTokens> verified_ = std::make_shared<VerifiedTokens>();
  std::set<std::string> admin_fingerprints_;  // Of the two tokens below.
  std::string generated_token_;
  std::string own_token_;
};

// Whether only this machine can reach a server that listens on HOST:PORT.
bool IsLoopback(std::string_view address);

}  // namespace orrery::server
