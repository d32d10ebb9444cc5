// Enforces the access rules that each method declares in its .proto file. These are all the checks
// that need only the request. A player has to name its own session, and the world then limits the
// call to what that session may see and change.

#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "server/access/grant.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace orrery::server {

// The one route that needs a token and is no method.
inline constexpr std::string_view kMetricsRoute = "/metrics";

// The checks of Authorize that need no request. They come before the request is parsed.
absl::Status AuthorizeMethod(const Grant& grant, std::string_view method);
// Whether the caller may send a request that has so many bytes as protobuf.
absl::Status AuthorizeSize(const Grant& grant, size_t bytes);

// `method` is a bare name, such as "Apply", or kMetricsRoute. `request` is null for a method that
// takes a stream of requests.
absl::Status Authorize(const Grant& grant, std::string_view method,
                       const google::protobuf::Message* request = nullptr);

// A hash of one call that a URL stands for, with all of its parameters.
std::string PictureFingerprint(std::string_view method, const google::protobuf::Message& request);

}  // namespace orrery::server
