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

// The options that give a call to another pod the rights, address and deadline of this call.
rpc::CallOptions OnBehalfOf(const CallContext& context);

// Makes a unary call on the world's owner for one request of a stream, and discards the response.
void ForwardRequest(const CallContext& context, std::string_view method, const std::string& world,
                    const google::protobuf::Message& request, std::stop_token stop,
                    absl::AnyInvocable<void(const absl::Status&)> done);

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

// A stream from a world's owner, which is read only as fast as the client takes its answers.
class ForwardedStream : public std::enable_shared_from_this<ForwardedStream> {
 public:
  template <typename Response>
  static grpc::ServerWriteReactor<Response>* Open(CallContext& context, std::string_view method,
                                                  const std::string& world,
                                                  const google::protobuf::Message& request) {
    const auto client = ServerStream<Response>::Open(&context);
    const auto owner = std::make_shared<ForwardedStream>();
    client->Listen({.ready = [owner] { std::exchange(owner->more_, nullptr)(); },
                    .gone = [owner] { owner->cancelled_.request_stop(); }});
    const auto pass = [client](const std::string& answer) {
      Response response;
      response.ParseFromString(answer);
      client->Send(std::move(response));
    };
    owner->Start(context, method, world, request, pass,
                 [client](const absl::Status& status) { client->Close(status); });
    return client.get();
  }

 private:
  void Start(const CallContext& context, std::string_view method, const std::string& world,
             const google::protobuf::Message& request,
             absl::AnyInvocable<void(const std::string&)> pass,
             absl::AnyInvocable<void(const absl::Status&)> end);

  std::stop_source cancelled_;
  Task more_;  // Reads the next answer. Set while one is on its way to the client.
};

}  // namespace orrery::server
