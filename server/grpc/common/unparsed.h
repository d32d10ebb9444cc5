// gRPC would parse each request as it arrives, before anyone has looked at the caller's token. So
// the API's methods receive their requests as bytes, and parse them once the caller is admitted.

#pragma once

#include <absl/status/status.h>
#include <grpcpp/impl/serialization_traits.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include "server/grpc/common/call_context.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace orrery::server {

// Parses `bytes` if they are within the caller's limits, and frees them. After an error `request`
// is empty.
absl::Status ParseRequest(const CallContext& call, grpc::ByteBuffer& bytes,
                          google::protobuf::Message& request);

// The members are mutable, because gRPC hands a method its request as const.
template <typename Request>
struct Unparsed {
  absl::Status Parse(const CallContext& call) const { return ParseRequest(call, bytes, message); }

  mutable grpc::ByteBuffer bytes;
  mutable Request message;  // Filled by Parse.
};

// A method that takes a stream reads its requests by itself. Its service implements one of these
// two interfaces in place of the generated method, whose reactor would parse them unchecked.

template <typename Request, typename Response>
class ClientStreamingMethod {
 public:
  virtual ~ClientStreamingMethod() = default;
  virtual grpc::ServerReadReactor<Unparsed<Request>>* Open(CallContext& call,
                                                           Response* response) = 0;
};

template <typename Request, typename Response>
class BidiStreamingMethod {
 public:
  virtual ~BidiStreamingMethod() = default;
  virtual grpc::ServerBidiReactor<Unparsed<Request>, Response>* Open(CallContext& call) = 0;
};

}  // namespace orrery::server

template <typename Request>
class grpc::SerializationTraits<orrery::server::Unparsed<Request>, void> {
 public:
  static grpc::Status Deserialize(grpc::ByteBuffer* buffer,
                                  orrery::server::Unparsed<Request>* request) {
    request->bytes.Clear();
    request->bytes.Swap(buffer);
    return grpc::Status::OK;
  }
};
