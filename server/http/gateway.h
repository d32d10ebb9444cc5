// The HTTP side of the server. Every route becomes a call of a gRPC method, with the client's
// credentials, so validation and access control exist once. docs/api.md lists the routes.

#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/net/trusted_proxies.h"

struct ssl_ctx_st;

namespace grpc {
class Channel;
}  // namespace grpc

namespace orrery::server {

// Serves on threads of its own. Destroying it gives answers that are on their way a second, then
// closes every connection and cancels its call. Do that before shutting down the gRPC server.
class Gateway {
 public:
  struct Health {
    bool ready = true;   // Whether /readyz answers 200, or else 503.
    std::string detail;  // Its body: what is wrong or missing. "ok" if empty.
  };

  struct Options {
    // HOST:PORT or [IPV6]:PORT. Port 0 takes a free one.
    std::string address = "127.0.0.1:8080";
    int threads = 2;
    // Gives OpenSSL's context for a new connection. Without it, the port speaks plain HTTP.
    std::function<std::shared_ptr<ssl_ctx_st>()> tls;
    bool probes_only = false;  // No routes but /healthz, /readyz and /metrics.

    bool loopback = true;                    // Whether `address` is.
    std::vector<std::string> allowed_hosts;  // --allowed-host
    std::vector<std::string> cors_origins;   // --cors-origin
    TrustedProxies trusted_proxies;          // --trusted-proxy

    // --max-http-connections. One more takes the place of a connection that has been idle for
    // `header_seconds`, or else is answered 503. Each open page holds a WebSocket, so this is above
    // the default of --max-sessions.
    uint32_t max_connections = 16'384;
    // --max-request-bytes: the body of a method call. Uploads are streamed, and ModelService limits
    // them.
    size_t max_request_bytes = 16 << 20;
    // --http-header-seconds: for a request's whole header, and for a connection's first byte.
    double header_seconds = 30;
    // --http-idle-seconds: between requests. A load balancer that reuses a connection just as we
    // close it answers 502, so this is above the 600 s for which some of them keep theirs.
    double idle_seconds = 620;
    // --http-heartbeat-seconds. Proxies close a response that is silent for 60 s, by default.
    double heartbeat_seconds = 15;
    // --http-body-seconds: the longest that a body may stall, in either direction.
    double body_seconds = 30;

    // Called on the gateway's threads, so it must not block. Absent means ready.
    std::function<Health()> health;
    // The same for the text of /metrics, given the request's Authorization header.
    std::function<absl::StatusOr<std::string>(std::string_view authorization)> metrics;
    // The same for whether that header's role may call a method, so that nothing of a stranger's is
    // parsed.
    std::function<absl::Status(std::string_view authorization, std::string_view method)> admit;
    // The same for whether a batch may have so many commands, before they are built from JSON.
    std::function<absl::Status(size_t commands)> check_command_count;
  };

  // Listens at once. `channel` leads to the services, normally in-process, and should accept
  // answers of any size (SetMaxReceiveMessageSize(-1)).
  static absl::StatusOr<std::unique_ptr<Gateway>> Start(
      const std::shared_ptr<grpc::Channel>& channel, Options options);

  virtual ~Gateway() = default;

  // HOST:PORT, as bound.
  virtual std::string address() const = 0;
};

}  // namespace orrery::server
