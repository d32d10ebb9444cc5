// What is the same for a call, whether it comes as an HTTP request or on a WebSocket.

#pragma once

#include <google/protobuf/descriptor.h>

#include <string>

#include "proto/rpc/link.h"
#include "server/http/gateway.h"
#include "server/http/messages.h"

namespace orrery::server::http {

// The IP address of whoever made the request, which a trusted proxy may have passed on.
inline std::string ClientAddressOf(const Request& request, const Gateway::Options& options) {
  return options.trusted_proxies.ClientAddress(request.peer, request.HeaderList("X-Forwarded-For"));
}

// Only streams and pictures are cancelled when their client disconnects. Any other call may be a
// change, and some clients close their half of the connection as soon as they have sent one.
inline bool EndsWithConnection(const rpc::Method& method) {
  return method.server_streaming() || method.service()->name() == "RenderService";
}

}  // namespace orrery::server::http
