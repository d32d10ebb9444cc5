// Keeps other sites' pages from using a visitor's browser against this server. These are the only
// access rules in the gateway, because only it sees the Origin, Host and Sec-Fetch-* headers.

#pragma once

#include <optional>
#include <string_view>

#include "server/http/gateway.h"
#include "server/http/messages.h"

namespace orrery::server::http {

// The scheme, host and port of a URL.
std::string_view OriginOf(std::string_view url);

// The response, if the request goes no further: it is refused, or it is a CORS preflight.
std::optional<Response> ApplyOriginPolicy(const Request& request, const Gateway::Options& options);

// For every response to `request`.
Headers CorsHeaders(const Request& request, const Gateway::Options& options);

}  // namespace orrery::server::http
