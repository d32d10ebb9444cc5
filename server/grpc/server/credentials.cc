#include "server/grpc/server/credentials.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>

#include <mutex>
#include <string>
#include <utility>

namespace orrery::server {
namespace {

// gRPC's C++ API can only watch files by itself, and would then present a certificate that we have
// not checked against its key. Its C API asks for the certificate at each handshake.
class RenewableCredentials final : public grpc::ServerCredentials {
 public:
  explicit RenewableCredentials(const RenewableTls& tls) : tls_(tls) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

 private:
  int AddPortToServer(const std::string& addr, grpc_server* server) override {
    grpc_server_credentials* const credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE, Fetch, this));
    const int port = grpc_server_add_http2_port(server, addr.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  static grpc_ssl_certificate_config_reload_status Fetch(
      void* user_data, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<RenewableCredentials*>(user_data);
    const std::lock_guard lock(self.mutex_);
    const std::shared_ptr<const Tls> latest = self.tls_.Get();
    if (std::exchange(self.presented_, latest) == latest) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    const grpc_ssl_pem_key_cert_pair pair = {latest->key_pem.c_str(),
                                             latest->certificate_pem.c_str()};
    // gRPC asserts that there are roots, though it uses them only if clients present certificates.
    *config = grpc_ssl_server_certificate_config_create(pair.cert_chain, &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const RenewableTls& tls_;
  std::mutex mutex_;
  std::shared_ptr<const Tls> presented_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const Tls& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({tls.key_pem, tls.certificate_pem});
  if (tls.mutual) {
    options.pem_root_certs = tls.certificate_pem;
    options.client_certificate_request = GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(options);
}

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const RenewableTls& tls) {
  return std::make_shared<RenewableCredentials>(tls);
}

}  // namespace orrery::server
