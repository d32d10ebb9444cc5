#include "server/http/codec.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include "assets/bundle/encodings.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/fields/json.h"
#include "proto/fields/read.h"
#include "proto/rpc/methods.h"
#include "sim/base/error.h"

namespace orrery::server::http {
namespace {

// Only a batch and an avatar's paths can need more JSON values than this.
constexpr size_t kMaxValuesOfSmallRequest = 250'000;

// As fields::FromJson, but with the limits that bound the memory of the message.
absl::Status ReadJsonRequest(const std::string& json, const Gateway::Options& options,
                             google::protobuf::Message& request) {
  if (absl::StripAsciiWhitespace(json).empty()) return absl::OkStatus();
  const bool is_batch = request.GetDescriptor() == v1::ApplyRequest::descriptor();
  const bool is_large = is_batch || request.GetDescriptor() == v1::SubscribeRequest::descriptor();
  ORRERY_ASSIGN_OR_RETURN(
      const fields::Node root,
      fields::ParseJson(json, {}, is_large ? fields::kMaxNodes : kMaxValuesOfSmallRequest));
  for (const fields::Node& field : root.children) {
    if (!is_batch || !field.is_list() || !fields::SameName(field.key, "commands")) continue;
    ORRERY_RETURN_IF_ERROR(options.check_command_count(field.children.size()));
  }
  return fields::Read(root, request);
}

}  // namespace

absl::StatusOr<std::string> EncodeRequest(const rpc::Method& method, Codec codec, std::string body,
                                          const Gateway::Options& options) {
  // The service checks and parses a serialised request by itself.
  if (codec == Codec::kJson) {
    const auto request = rpc::NewMessage(*method.input_type());
    ORRERY_RETURN_IF_ERROR(ReadJsonRequest(assets::PlainText(body), options, *request));
    body = request->SerializeAsString();
  }
  if (method.input_type() != v1::SubscribeRequest::descriptor()) return body;

  // A session's updates are numbered, so only the session can add a heartbeat among them. In a
  // serialised message a later field replaces an earlier one, so the client's own value wins.
  v1::SubscribeRequest defaults;
  defaults.set_heartbeat_seconds(options.heartbeat_seconds);
  return defaults.SerializeAsString() + body;
}

std::string DecodeAnswer(const rpc::Method& method, Codec codec, const std::string& answer) {
  if (codec == Codec::kProto) return answer;
  const auto response = rpc::NewMessage(*method.output_type());
  response->ParseFromString(answer);
  return fields::ToJson(*response);
}

}  // namespace orrery::server::http
