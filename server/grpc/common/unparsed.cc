#include "server/grpc/common/unparsed.h"

#include <google/protobuf/message.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include "server/access/rules.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

absl::Status CheckAndParse(const CallContext& call, grpc::ByteBuffer& bytes,
                           google::protobuf::Message& request) {
  const google::protobuf::Descriptor& type = *request.GetDescriptor();
  if (!bytes.Valid()) return BadProtobuf(type);
  ORRERY_RETURN_IF_ERROR(AuthorizeSize(call.grant, bytes.Length()));
  if (!call.request_limits.IsHarmless(type, bytes.Length())) {
    grpc::ProtoBufferReader reader(&bytes);
    ORRERY_RETURN_IF_ERROR(call.request_limits.Check(type, reader));
  }
  grpc::ProtoBufferReader reader(&bytes);
  return request.ParseFromZeroCopyStream(&reader) ? absl::OkStatus() : BadProtobuf(type);
}

}  // namespace

absl::Status ParseRequest(const CallContext& call, grpc::ByteBuffer& bytes,
                          google::protobuf::Message& request) {
  absl::Status status = CheckAndParse(call, bytes, request);
  bytes.Clear();
  if (!status.ok()) request.Clear();
  return status;
}

}  // namespace orrery::server
