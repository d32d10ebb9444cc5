#pragma once

#include <functional>
#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class Authority;

// A service that stands in front of one of the API's, and passes on only the calls that the rules
// allow. gRPC never sees the one behind, so a method that is not passed on here cannot be reached.
// `authority` outlives it. While `loading` says so, only the server's own calls pass.
std::unique_ptr<grpc::Service> Guarded(std::unique_ptr<grpc::Service> service,
                                       const Authority& authority, std::function<bool()> loading);

}  // namespace orrery::server
