// Calls for a world that another pod serves are passed on to that pod, with the caller's rights.

#pragma once

#include <google/protobuf/message.h>

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "proto/rpc/link.h"
#include "server/grpc/common/server_stream.h"
#include "server/host/common/event_loop.h"

namespace orrery::server {

// Whether a call for `world` has to be forwarded.
bool IsElsewhere(const CallContext& context, std::string_view world);

// What makes a call to another pod count as this one's caller's.
rpc::CallOptions OnBehalfOf(const CallContext& context);

// A unary call that another pod is to answer. Call Send or End, once. It deletes itself.
class ForwardedCall final : public grpc::ServerUnaryReactor {
 public:
  ForwardedCall(CallContext& context, std::string_view method, google::protobuf::Message& response)
      : context_(context), method_(method), response_(response) {}

  void Send(const std::string& world, const google::protobuf::Message& request);
  void End(const absl::Status& status) { Finish(ToGrpc(context_, status)); }

 private:
  void OnCancel() override { cancelled_.request_stop(); }
  void OnDone() override { delete this; }

  CallContext& context_;
  const std::string_view method_;
  google::protobuf::Message& response_;
  std::stop_source cancelled_;
  Counted counted_{Metrics().open_calls};
};

// The far end of a forwarded stream, which is read only as fast as the near end takes its answers.
class ForwardedStream : public std::enable_shared_from_this<ForwardedStream> {
 public:
  template <typename Response>
  static grpc::ServerWriteReactor<Response>* Open(CallContext& context, std::string_view method,
                                                  const std::string& world,
                                                  const google::protobuf::Message& request) {
    const auto near = ServerStream<Response>::Open(&context);
    const auto far = std::make_shared<ForwardedStream>();
    near->Listen({.ready = [far] { std::exchange(far->more_, nullptr)(); },
                  .gone = [far] { far->cancelled_.request_stop(); }});
    const auto pass = [near](const std::string& answer) {
      Response response;
      response.ParseFromString(answer);
      near->Send(std::move(response));
    };
    far->Start(context, method, world, request, pass,
               [near](const absl::Status& status) { near->Close(status); });
    return near.get();
  }

 private:
  void Start(const CallContext& context, std::string_view method, const std::string& world,
             const google::protobuf::Message& request,
             absl::AnyInvocable<void(const std::string&)> pass,
             absl::AnyInvocable<void(const absl::Status&)> end);

  std::stop_source cancelled_;
  Task more_;  // While an answer is on its way to the client.
};

}  // namespace orrery::server
