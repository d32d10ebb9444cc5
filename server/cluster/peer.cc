#include "server/cluster/peer.h"

#include <grpcpp/channel.h>

#include "sim/base/error.h"

namespace orrery::server {

Peer::Peer(std::string address, std::shared_ptr<grpc::Channel> channel)
    : address_(std::move(address)),
      channel_(std::move(channel)),
      link_(rpc::Link::Over(channel_)) {}

bool Peer::Connected() { return channel_->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY; }

PeerCall::PeerCall(std::shared_ptr<Peer> peer, const rpc::Method& method,
                   const rpc::CallOptions& options, const std::stop_token& stop)
    : peer_(std::move(peer)),
      call_(peer_->link_->Start(method, options)),
      on_stop_(stop, [this] { call_->Cancel(); }),
      on_abandoned_(peer_->abandoned_.get_token(), [this] { call_->Cancel(); }) {}

void PeerCall::Finish(absl::AnyInvocable<void(absl::Status)> done) {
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
