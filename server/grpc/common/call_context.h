#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>
#include <grpcpp/server_context.h>

#include <memory>

#include "server/access/grant.h"

namespace orrery::server {

// The context that GrpcServer gives to every call.
struct CallContext final : grpc::CallbackServerContext {
  static CallContext& Of(grpc::CallbackServerContext* context) {
    return static_cast<CallContext&>(*context);
  }

  // Not OK if the server has no room for the call.
  absl::Status refusal;
  // The caller's. A service's method runs only if this allows the request.
  Grant grant;
  // Set by a method whose stream can be told why it ends. It may be called after the call is done.
  absl::AnyInvocable<void(const absl::Status&)> close;
  std::shared_ptr<void> expiry;  // Ends the call when the grant does.
};

}  // namespace orrery::server
