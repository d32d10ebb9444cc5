#include "proto/wire/world/message.h"

#include <google/protobuf/struct.pb.h>

#include <cmath>

#include "sim/base/error.h"

namespace orrery::wire {
namespace {

// Each level is three nested messages, and protobuf's parsers and printers stop at 64 or 100.
constexpr int kMaxDataDepth = 8;

absl::Status CheckData(const google::protobuf::Value& value, int depth) {
  if (value.kind_case() == google::protobuf::Value::KIND_NOT_SET) {
    return InvalidArgument("INVALID_MESSAGE", "data has a value of no kind; give null instead");
  }
  if (!std::isfinite(value.number_value())) {
    return InvalidArgument("INVALID_NUMBER", "data has a number that is not finite");
  }
  if (depth == kMaxDataDepth && (value.has_struct_value() || value.has_list_value())) {
    return InvalidArgument("INVALID_MESSAGE", "data is nested more than %d deep", kMaxDataDepth);
  }
  for (const auto& [key, inner] : value.struct_value().fields()) {
    ORRERY_RETURN_IF_ERROR(CheckData(inner, depth + 1));
  }
  for (const google::protobuf::Value& inner : value.list_value().values()) {
    ORRERY_RETURN_IF_ERROR(CheckData(inner, depth + 1));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RaiseMessage> FromProto(const v1::MessageCommand& message) {
  for (const auto& [key, value] : message.data().fields()) {
    ORRERY_RETURN_IF_ERROR(CheckData(value, 1));
  }
  return RaiseMessage{message.entity(),
                      {.name = message.name(),
                       .data = message.data().SerializeAsString(),
                       .to = message.to(),
                       .audience = {message.audience().begin(), message.audience().end()}}};
}

void ToProto(const WorldMessage& message, v1::Event::Message* out) {
  out->set_name(message.name);
  out->mutable_data()->ParseFromString(message.data);
  out->set_sender(message.sender);
  out->set_to(message.to);
  out->mutable_audience()->Assign(message.audience.begin(), message.audience.end());
}

WorldMessage FromProto(const v1::Event::Message& message) {
  return {.name = message.name(),
          .data = message.data().SerializeAsString(),
          .sender = message.sender(),
          .to = message.to(),
          .audience = {message.audience().begin(), message.audience().end()}};
}

}  // namespace orrery::wire
