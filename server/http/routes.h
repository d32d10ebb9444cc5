#pragma once

#include "server/http/gateway.h"
#include "server/http/transcoder.h"

namespace orrery::server::http {

// Decides from the header alone, so that a refusal does not wait for the body.
Routing Route(const Request& request, const Gateway::Options& options);

// Such as "GET /v1/worlds/*/*".
std::vector<std::string> AllRoutes();

// The call that a GET of a picture or a GLB file comes to: the method's name, and its serialised
// request.
absl::StatusOr<std::pair<std::string, std::string>> ResolvePicture(const std::string& url);

}  // namespace orrery::server::http
