#pragma once

#include <functional>
#include <memory>

#include "server/net/trusted_proxies.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class Authority;
class Cluster;

// How the calls on one port are admitted. The objects that it refers to outlive the calls.
struct GuardOptions {
  const Authority& authority;
  // While it returns true, only the server's own calls are admitted. Any thread may call it.
  std::function<bool()> loading = [] { return false; };
  // Where calls go for worlds that are not here.
  Cluster* cluster = nullptr;
  bool for_pods = false;
  TrustedProxies trusted_proxies;
};

// Wraps one of the API's services, and admits and routes each call by its method's declared rules.
// Only the wrapper is registered with gRPC, so a method that it does not override cannot be
// reached. `service` must outlive it.
std::unique_ptr<grpc::Service> Guarded(grpc::Service& service, const GuardOptions& options);

}  // namespace orrery::server
