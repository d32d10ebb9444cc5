#include "server/channel/pod_channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "server/channel/grpc_setup.h"
#include "sim/base/check.h"

namespace orrery::server {
namespace {

constexpr int kPingIntervalMs = 1'000;
constexpr int kFirstReconnectMs = 100;
constexpr int kSlowestReconnectMs = 1'000;

}  // namespace

std::shared_ptr<grpc::Channel> OpenPodChannel(const std::string& target, const Tls& tls,
                                              std::chrono::milliseconds patience) {
  ORRERY_CHECK(tls.mutual);
  SetUpGrpc();
  const int patience_ms = static_cast<int>(patience.count());
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(Tls::kPodName);
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, patience_ms);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kSlowestReconnectMs);
  // Despite its name, this is how long an attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, patience_ms);
  const grpc::SslCredentialsOptions credentials = {.pem_root_certs = tls.certificate_pem,
                                                   .pem_private_key = tls.key_pem,
                                                   .pem_cert_chain = tls.certificate_pem};
  return grpc::CreateCustomChannel(target, grpc::SslCredentials(credentials), arguments);
}

}  // namespace orrery::server
