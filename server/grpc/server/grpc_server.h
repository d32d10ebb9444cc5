#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/access/tls.h"

namespace grpc {
class Channel;
class Server;
class ServerCredentials;
class Service;
}  // namespace grpc

namespace orrery::server {

class Acceptor;

// Serves the given services, health and reflection to whoever connects. So either each service is
// Guarded, or the port has mutual TLS.
class GrpcServer {
 public:
  struct Options {
    std::string address = "127.0.0.1:50051";  // Port 0 takes a free one.
    std::string flag = "--grpc";              // Errors name it as the source of `address`.
    size_t max_request_bytes = 16 << 20;      // --max-request-bytes
    size_t max_connections = 16'384;          // --max-grpc-connections
    size_t max_calls = 100'000;               // --max-calls, which counts HTTP calls too.
    // For services that take a thread for each call, as reflection does.
    int max_threads = 32;
    Tls tls;
    const RenewableTls* renewable_tls = nullptr;  // In place of `tls`. It outlives the server.
  };

  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(
      std::vector<std::unique_ptr<grpc::Service>> services, const Options& options);

  // Gives calls a moment to end, cancels the rest, and waits for them.
  ~GrpcServer();

  // HOST:PORT, as bound.
  const std::string& address() const { return address_; }

  // An in-process channel to the services, which takes responses of any size.
  std::shared_ptr<grpc::Channel> NewLocalChannel();

  // What the health service says of `service`, such as "orrery.v1.RenderService".
  void SetServing(const std::string& service, bool serving);

 private:
  GrpcServer();

  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::shared_ptr<grpc::ServerCredentials> credentials_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Acceptor> acceptor_;
  std::string address_;
};

}  // namespace orrery::server
