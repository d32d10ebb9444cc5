#include "server/cluster/pod_connection.h"

#include <grpcpp/channel.h>

#include "sim/base/error.h"

namespace orrery::server {

PodConnection::PodConnection(std::string address, std::shared_ptr<grpc::Channel> channel)
    : address_(std::move(address)),
      channel_(std::move(channel)),
      link_(rpc::Link::Over(channel_)) {}

bool PodConnection::Connected() {
  return channel_->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY;
}

PodCall::PodCall(std::shared_ptr<PodConnection> connection, const rpc::Method& method,
                 const rpc::CallOptions& options, const std::stop_token& stop)
    : connection_(std::move(connection)),
      call_(connection_->link_->Start(method, options)),
      on_stop_(stop, [this] { call_->Cancel(); }),
      on_abandoned_(connection_->abandoned_.get_token(), [this] { call_->Cancel(); }) {}

void PodCall::Finish(absl::AnyInvocable<void(absl::Status)> done) {
  call_->Finish(&outcome_, [this, done = std::move(done)](bool /*ok*/) mutable {
    if (absl::IsCancelled(outcome_) || ReasonOf(outcome_) == rpc::kUnreachableReason) {
      return done(Unavailable("OWNER_LOST",
                              "the server that had the call was lost, and may have carried it out. "
                              "Retry it, with the same requestId if it is a batch"));
    }
    done(outcome_);
  });
}

}  // namespace orrery::server
