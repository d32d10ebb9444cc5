#include "server/grpc/server/grpc_server.h"

#include <absl/strings/numbers.h>
#include <absl/synchronization/mutex.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>

#include <chrono>

#include "server/grpc/common/call_context.h"
#include "server/grpc/server/guard.h"
#include "server/log/log.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// A silent peer is pinged after the first, and dropped after the second: 20 s in all.
constexpr int kKeepaliveMs = 10'000;
constexpr int kKeepaliveTimeoutMs = 10'000;
// For calls to end by themselves at shutdown.
constexpr std::chrono::milliseconds kShutdownGrace(500);

absl::StatusOr<std::string> HostOf(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return InvalidArgument("INVALID_ADDRESS", "--grpc %s is not HOST:PORT, such as 127.0.0.1:50051",
                           Quoted(address));
  }
  return address.substr(0, colon);
}

class CallContexts final : public grpc::ContextAllocator {
 public:
  grpc::CallbackServerContext* NewCallbackServerContext() override { return new CallContext; }
  // For calls of unknown methods.
  grpc::GenericCallbackServerContext* NewGenericCallbackServerContext() override {
    return new grpc::GenericCallbackServerContext;
  }

  void Release(grpc::CallbackServerContext* context) override { delete context; }
  void Release(grpc::GenericCallbackServerContext* context) override { delete context; }
};

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const Tls& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({tls.key_pem, tls.certificate_pem});
  return grpc::SslServerCredentials(options);
}

void Configure(grpc::ServerBuilder& builder, const GrpcServer::Options& options) {
  // Otherwise a second server would silently share a taken port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Clients may ping as well, without being thrown out for it.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  builder.SetMaxReceiveMessageSize(static_cast<int>(options.max_request_mb << 20));
}

}  // namespace

GrpcServer::GrpcServer() = default;

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    std::vector<std::unique_ptr<grpc::Service>> services, const Authority& authority,
    const Options& options) {
  ORRERY_ASSIGN_OR_RETURN(const std::string host, HostOf(options.address));
  // Debian's Abseil would abort on what only looks like a lock cycle inside gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  gpr_set_log_function([](gpr_log_func_args* entry) { LogDebug("gRPC: %s", entry->message); });
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  std::unique_ptr<GrpcServer> server(new GrpcServer);
  for (auto& service : services)
    server->services_.push_back(Guarded(std::move(service), authority));
  grpc::ServerBuilder builder;
  Configure(builder, options);
  builder.SetContextAllocator(std::make_unique<CallContexts>());
  for (const auto& service : server->services_) builder.RegisterService(service.get());
  int port = 0;
  builder.AddListeningPort(options.address, CredentialsOf(options.tls), &port);
  server->server_ = builder.BuildAndStart();
  if (!server->server_ || port == 0) {
    return Unavailable(
        "CANNOT_LISTEN",
        "cannot listen for gRPC on %s: the port is in use, or the address is not this "
        "machine's; choose another with --grpc",
        Quoted(options.address));
  }
  server->address_ = absl::StrFormat("%s:%d", host, port);
  return server;
}

GrpcServer::~GrpcServer() {
  if (!server_) return;
  server_->GetHealthCheckService()->Shutdown();
  server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

std::shared_ptr<grpc::Channel> GrpcServer::NewLocalChannel() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return server_->InProcessChannel(arguments);
}

void GrpcServer::SetServing(const std::string& service, bool serving) {
  server_->GetHealthCheckService()->SetServingStatus(service, serving);
}

}  // namespace orrery::server
