#pragma once

#include <functional>
#include <memory>

#include "server/access/request_limits.h"
#include "server/net/trusted_proxies.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class Authority;
class Cluster;
class Quotas;

// How the calls on one port are admitted. The objects that it refers to outlive the calls.
struct GuardOptions {
  const Authority& authority;
  // While it returns true, only the server's own calls are admitted. Any thread may call it.
  std::function<bool()> loading = [] { return false; };
  // Where calls go for worlds that are not here.
  Cluster* cluster = nullptr;
  bool for_pods = false;
  TrustedProxies trusted_proxies;
  RequestLimits request_limits;
  std::shared_ptr<Quotas> quotas;  // For all callers but admins. Null limits nobody.
};

// Wraps one of the API's services, and admits and routes each call by its method's declared rules.
// A request is parsed only after its caller is admitted. Only the wrapper is registered with gRPC.
// `service` must outlive it.
std::unique_ptr<grpc::Service> Guarded(grpc::Service& service, const GuardOptions& options);

}  // namespace orrery::server
