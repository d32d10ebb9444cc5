#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>
#include <grpcpp/server_context.h>

#include <memory>
#include <string>
#include <vector>

#include "server/access/grant.h"
#include "server/access/quotas.h"
#include "server/access/request_limits.h"

namespace orrery::server {

class Cluster;

// The context that GrpcServer gives to every call.
struct CallContext final : grpc::CallbackServerContext {
  static CallContext& Of(grpc::CallbackServerContext* context) {
    return static_cast<CallContext&>(*context);
  }

  // Counts one request against the caller's rate, which the first server of a call enforces.
  absl::Status CountRequest() const {
    return quotas != nullptr && !forwarded ? quotas->rate().Count(caller) : absl::OkStatus();
  }

  // Not OK if the server has no room for the call.
  absl::Status refusal;
  // The caller's. A service's method runs only if this allows the request.
  Grant grant;
  std::string caller;  // Its CallerName. A call from another pod has that of the original caller.
  RequestLimits request_limits;
  std::shared_ptr<Quotas> quotas;  // Null if the caller has none, as an admin does.
  std::vector<Permit> permits;     // What the call holds of them.
  // Null unless the call may be passed on to another pod.
  Cluster* cluster = nullptr;
  bool forwarded = false;  // It comes from one.
  // Set by a method whose stream can be told why it ends. It may be called after the call is done.
  absl::AnyInvocable<void(const absl::Status&)> close;
  std::shared_ptr<void> expiry;  // Ends the call when the grant expires or is revoked.
};

}  // namespace orrery::server
