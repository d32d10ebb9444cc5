#include "server/grpc/server/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <atomic>
#include <chrono>

#include "server/channel/grpc_setup.h"
#include "server/grpc/common/call_context.h"
#include "server/grpc/server/credentials.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "server/net/acceptor.h"
#include "server/net/open_sockets.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// A silent client is pinged after 10 s, and dropped if it has not answered 10 s later.
constexpr int kKeepaliveMs = 10'000;
constexpr int kKeepaliveTimeoutMs = 10'000;
constexpr int kHandshakeTimeoutMs = 20'000;
// How long calls have to end by themselves at shutdown.
constexpr std::chrono::milliseconds kShutdownGrace(500);

class CallContexts final : public grpc::ContextAllocator {
 public:
  explicit CallContexts(size_t max_calls) : max_calls_(max_calls) {}

  grpc::CallbackServerContext* NewCallbackServerContext() override {
    auto* const context = new CallContext;
    if (++calls_ > max_calls_) {
      context->refusal = ResourceExhausted(
          "TOO_MANY_CALLS", "%d calls are open; retry, or raise --max-calls", max_calls_);
    }
    return context;
  }
  // For calls of unknown methods.
  grpc::GenericCallbackServerContext* NewGenericCallbackServerContext() override {
    return new grpc::GenericCallbackServerContext;
  }

  void Release(grpc::CallbackServerContext* context) override {
    --calls_;
    delete context;
  }
  void Release(grpc::GenericCallbackServerContext* context) override { delete context; }

 private:
  const size_t max_calls_;
  std::atomic<size_t> calls_ = 0;
};

// Hands accepted connections to gRPC, up to a limit.
class ConnectionLimiter {
 public:
  ConnectionLimiter(std::shared_ptr<grpc::experimental::ExternalConnectionAcceptor> grpc,
                    size_t limit)
      : grpc_(std::move(grpc)), sockets_(limit) {}

  void operator()(int descriptor) {
    if (!sockets_.Add(descriptor)) return Refuse(descriptor);
    full_ = false;
    // A keepalive ping waits behind unsent data, so TCP has to detect a client that died mid-write.
    setsockopt(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, &kKeepaliveTimeoutMs, sizeof(int));
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = descriptor;
    grpc_->HandleNewConnection(&connection);
  }

 private:
  void Refuse(int descriptor) {
    if (!std::exchange(full_, true)) {
      LogWarning("turning gRPC connections away; raise --max-grpc-connections");
    }
    CountError("RESOURCE_EXHAUSTED", "TOO_MANY_CONNECTIONS");
    close(descriptor);
  }

  std::shared_ptr<grpc::experimental::ExternalConnectionAcceptor> grpc_;
  OpenSockets sockets_;
  bool full_ = false;
};

void Configure(grpc::ServerBuilder& builder, const GrpcServer::Options& options) {
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeTimeoutMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // By default gRPC disconnects a client that sends its own keepalive pings.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(options.max_threads));
  builder.SetMaxReceiveMessageSize(static_cast<int>(options.max_request_bytes));
}

}  // namespace

GrpcServer::GrpcServer() = default;

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    std::vector<std::unique_ptr<grpc::Service>> services, const Options& options) {
  ORRERY_ASSIGN_OR_RETURN(auto acceptor, Acceptor::Listen("gRPC", options.flag, options.address));
  SetUpGrpc();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  std::unique_ptr<GrpcServer> server(new GrpcServer);
  server->services_ = std::move(services);
  server->credentials_ = options.renewable_tls != nullptr ? CredentialsOf(*options.renewable_tls)
                                                          : CredentialsOf(options.tls);
  grpc::ServerBuilder builder;
  Configure(builder, options);
  builder.SetContextAllocator(std::make_unique<CallContexts>(options.max_calls));
  for (const auto& service : server->services_) builder.RegisterService(service.get());
  ConnectionLimiter limiter(
      builder.experimental().AddExternalConnectionAcceptor(
          grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
          server->credentials_),
      options.max_connections);
  server->server_ = builder.BuildAndStart();
  if (!server->server_) {
    return Unavailable("CANNOT_LISTEN", "gRPC did not start; --log-level debug shows why");
  }
  server->address_ = acceptor->address();
  server->acceptor_ = std::move(acceptor);
  server->acceptor_->Start(std::move(limiter));
  return server;
}

GrpcServer::~GrpcServer() {
  if (!server_) return;
  acceptor_.reset();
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
