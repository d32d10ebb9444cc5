#pragma once

#include <absl/status/statusor.h>

#include <string>

namespace orrery::server {

// The key for signed tokens. Another signer may read a key file as text or as bytes, so a token is
// accepted if it was signed with either.
struct SigningKey {
  // The key of --signing-key.
  static absl::StatusOr<SigningKey> FromText(const std::string& text);
  // The key of --signing-key-file.
  static absl::StatusOr<SigningKey> FromFile(const std::string& path);

  const std::string& for_signing() const { return binary ? bytes : text; }

  // Either is empty if it is too short to be safe.
  std::string text;   // Decoded, and without the space around it.
  std::string bytes;  // Exactly as in the file.
  bool binary = false;
};

}  // namespace orrery::server
