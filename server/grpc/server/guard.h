#pragma once

#include <functional>
#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class Authority;
class Cluster;

// How the calls on one port are let in. What it refers to outlives them.
struct Gate {
  const Authority& authority;
  // While it says so, only the server's own calls pass. Any thread may call it.
  std::function<bool()> loading = [] { return false; };
  // Where calls go for worlds that are not here.
  Cluster* cluster = nullptr;
  bool for_pods = false;
};

// A service that stands in front of one of the API's, and passes on only the calls that the rules
// allow. gRPC never sees the one behind, so a method that is not passed on here cannot be reached.
// `service` outlives it.
std::unique_ptr<grpc::Service> Guarded(grpc::Service& service, const Gate& gate);

}  // namespace orrery::server
