#pragma once

#include "server/http/gateway.h"
#include "server/http/relay.h"

namespace orrery::server::http {

// Decides from the header alone, so that a refusal does not wait for the body.
Routing Route(const Request& request, const Gateway::Options& options);

}  // namespace orrery::server::http
