#include "server/secrets/secrets.h"

#include <absl/strings/escaping.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "sim/base/check.h"

namespace orrery::server {

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  ORRERY_CHECK(getentropy(random.data(), random.size()) == 0);
  return absl::BytesToHexString(random);
}

std::string Fingerprint(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

}  // namespace orrery::server
