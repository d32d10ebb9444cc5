#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace orrery::server {

// The certificate that both ports present. Without one, they speak in the clear.
struct Tls {
  struct Files {
    std::string certificate;  // --tls-cert: the server's own first, and then its chain.
    std::string key;          // --tls-key
  };

  // Checks that the two belong together. No files give no TLS.
  static absl::StatusOr<Tls> Load(const Files& files);

  bool enabled() const { return context != nullptr; }

  std::string certificate_pem;
  std::string key_pem;
  std::shared_ptr<ssl_ctx_st> context;  // OpenSSL's, holding both.
};

}  // namespace orrery::server
