#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <utility>

#include "server/host/common/shutting_down.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {

// `status` as gRPC's, with its reason put in the call's trailing metadata as `orrery-reason`.
inline grpc::Status ToGrpc(grpc::ServerContextBase& context, const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  CountError(absl::StatusCodeToString(status.code()), ReasonOf(status));
  context.AddTrailingMetadata("orrery-reason", ReasonOf(status));
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

// An unanswered unary call. It is moved with the work from thread to thread. The request and
// the response live until Finish. Work that is dropped answers UNAVAILABLE, so no call is left
// open.
class UnaryCall {
 public:
  explicit UnaryCall(grpc::CallbackServerContext* context)
      : context_(context), reactor_(context->DefaultReactor()) {}
  UnaryCall(UnaryCall&& other) noexcept
      : context_(std::exchange(other.context_, nullptr)),
        reactor_(other.reactor_),
        counted_(std::move(other.counted_)) {}
  ~UnaryCall() {
    if (context_ != nullptr) Finish(ShuttingDown());
  }

  // What the method's handler returns. It is still valid after a move.
  grpc::ServerUnaryReactor* reactor() const { return reactor_; }

  void Finish(const absl::Status& status) {
    reactor_->Finish(ToGrpc(*std::exchange(context_, nullptr), status));
  }

 private:
  grpc::CallbackServerContext* context_;
  grpc::ServerUnaryReactor* reactor_;
  Counted counted_{Metrics().open_calls};
};

// Answers a call at once.
inline grpc::ServerUnaryReactor* Answer(grpc::CallbackServerContext* context,
                                        const absl::Status& status) {
  UnaryCall call(context);
  call.Finish(status);
  return call.reactor();
}

}  // namespace orrery::server
