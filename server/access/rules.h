// Who may do what. These are all the rules that can be told from a request. What depends on a world
// follows from them: a player has to name its session, and that confines it.

#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>

#include "server/access/grant.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace orrery::server {

// The one route that needs a token and is no method.
inline constexpr std::string_view kMetricsRoute = "/metrics";

// `method` is a bare name, such as "Apply". One that has no rule is refused to everyone. `request`
// is null for a method that takes a stream of them.
absl::Status Authorize(const Grant& grant, std::string_view method,
                       const google::protobuf::Message* request = nullptr);

// Stands for one call of a RenderService method, with all of its parameters.
std::string PictureFingerprint(std::string_view method, const google::protobuf::Message& request);

}  // namespace orrery::server
