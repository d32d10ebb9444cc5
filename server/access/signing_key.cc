#include "server/access/signing_key.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "assets/bundle/encodings.h"
#include "server/access/secret_file.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

// HS256 wants a key as long as its hash.
constexpr size_t kMinKeyBytes = 32;

// A key file is text if it has no control characters, and is UTF-8 or decodes to plain ASCII.
bool IsBinary(const std::string& bytes, const std::string& text) {
  const auto is_control = [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); };
  return std::ranges::any_of(text, is_control) ||
         (!std::ranges::all_of(text, absl::ascii_isascii) && ValidUtf8(bytes) != bytes);
}

absl::StatusOr<SigningKey> WithoutWeakForms(const char* flag, SigningKey key) {
  if (key.for_signing().size() < kMinKeyBytes) {
    return InvalidArgument(
        "WEAK_KEY", "%s: the key has %d bytes, and needs %d; make one with `openssl rand -hex 32`",
        flag, key.for_signing().size(), kMinKeyBytes);
  }
  if (key.text.size() < kMinKeyBytes) key.text.clear();
  if (key.bytes.size() < kMinKeyBytes) key.bytes.clear();
  return key;
}

}  // namespace

absl::StatusOr<SigningKey> SigningKey::FromText(const std::string& text) {
  return WithoutWeakForms("--signing-key", {.text = std::string(absl::StripAsciiWhitespace(text))});
}

absl::StatusOr<SigningKey> SigningKey::FromFile(const std::string& path) {
  constexpr char kFlag[] = "--signing-key-file";
  SigningKey key;
  ORRERY_ASSIGN_OR_RETURN(key.bytes, ReadSecretBytes(kFlag, path));
  key.text = assets::PlainText(key.bytes);
  absl::StripAsciiWhitespace(&key.text);
  key.binary = IsBinary(key.bytes, key.text);
  return WithoutWeakForms(kFlag, std::move(key));
}

}  // namespace orrery::server
