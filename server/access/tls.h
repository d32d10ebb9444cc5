#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

struct ssl_ctx_st;

namespace orrery::server {

// The certificate that a port presents. Without one, it speaks in the clear.
struct Tls {
  struct Files {
    std::string certificate;  // --tls-cert: the server's own first, and then its chain.
    std::string key;          // --tls-key
  };

  // The host that a certificate from FromKey names, wherever it is used.
  static constexpr const char* kPodName = "orrery-pod";
  static constexpr size_t kMinKeyBytes = 32;

  // Checks that the two belong together. No files give no TLS.
  static absl::StatusOr<Tls> Load(const Files& files);

  // Mutual TLS among all who hold `secret`: each derives the same key and certificate from it.
  static absl::StatusOr<Tls> FromKey(std::string_view secret);

  bool enabled() const { return !certificate_pem.empty(); }

  std::string certificate_pem;
  std::string key_pem;
  std::shared_ptr<ssl_ctx_st> context;  // OpenSSL's, holding both, for HTTPS. Null if mutual.
  bool mutual = false;                  // The peer must present this very certificate.
};

// The public ports' certificate, which may be renewed while they serve. Each new connection takes
// the latest. Thread-safe.
class RenewableTls {
 public:
  std::shared_ptr<const Tls> Get() const {
    const std::lock_guard lock(mutex_);
    return tls_;
  }

  // After an error the certificate stays as it was.
  absl::Status Load(const Tls::Files& files);

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Tls> tls_ = std::make_shared<Tls>();
};

}  // namespace orrery::server
