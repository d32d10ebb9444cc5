#include "server/grpc/cluster/forward.h"

#include "proto/rpc/methods.h"
#include "server/access/authority.h"
#include "server/cluster/cluster.h"
#include "server/cluster/pod_requests.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {
namespace {

void Forward(const CallContext& context, std::string_view method, const std::string& world,
             const google::protobuf::Message& request, std::stop_token stop,
             AnswerHandlers handlers) {
  Metrics().forwarded_calls.Increment();
  SendToOwner(
      context.cluster->directory(), world,
      {rpc::MethodNamed(method), request.SerializeAsString(), OnBehalfOf(context), std::move(stop)},
      std::move(handlers));
}

}  // namespace

bool IsElsewhere(const CallContext& context, std::string_view world) {
  return context.cluster != nullptr && !world.empty() && !context.cluster->worlds().Contains(world);
}

rpc::CallOptions OnBehalfOf(const CallContext& context) {
  rpc::CallOptions options{
      .authorization = "Bearer " + context.cluster->authority().Sign(context.grant),
      .peer = context.caller};
  const std::chrono::duration<double> left = context.deadline() - std::chrono::system_clock::now();
  if (left < std::chrono::years(1)) options.timeout_seconds = std::max(left.count(), 0.001);
  return options;
}

void ForwardRequest(const CallContext& context, std::string_view method, const std::string& world,
                    const google::protobuf::Message& request, std::stop_token stop,
                    absl::AnyInvocable<void(const absl::Status&)> done) {
  Forward(
      context, method, world, request, std::move(stop),
      {.answer = [](const std::string& /*answer*/, Task more) { more(); }, .end = std::move(done)});
}

void ForwardedCall::Send(const std::string& world, const google::protobuf::Message& request) {
  Forward(context_, method_, world, request, cancelled_.get_token(),
          {.answer =
               [this](const std::string& answer, Task more) {
                 response_.ParseFromString(answer);
                 more();
               },
           .end = [this](const absl::Status& status) { End(status); }});
}

// The listener on the client's stream owns this object, so the call to the owner is dropped when
// the client's call ends.
void ForwardedStream::Start(const CallContext& context, std::string_view method,
                            const std::string& world, const google::protobuf::Message& request,
                            absl::AnyInvocable<void(const std::string&)> pass,
                            absl::AnyInvocable<void(const absl::Status&)> end) {
  auto on_answer = [weak = weak_from_this(), pass = std::move(pass)](const std::string& answer,
                                                                     Task more) mutable {
    const std::shared_ptr<ForwardedStream> self = weak.lock();
    if (self == nullptr) return;
    self->more_ = std::move(more);
    pass(answer);
  };
  Forward(context, method, world, request, cancelled_.get_token(),
          {std::move(on_answer), std::move(end)});
}

}  // namespace orrery::server
