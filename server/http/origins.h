// What keeps other sites' pages from using a visitor's browser against this server. Only the
// gateway sees the headers that tell, so these are its only rules.

#pragma once

#include <optional>

#include "server/http/gateway.h"
#include "server/http/messages.h"

namespace orrery::server::http {

// The response, if the request goes no further: it is refused, or it is a CORS preflight.
std::optional<Response> Screen(const Request& request, const Gateway::Options& options);

// For every response to `request`.
Headers CorsHeaders(const Request& request, const Gateway::Options& options);

}  // namespace orrery::server::http
