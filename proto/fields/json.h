#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "proto/fields/node.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace orrery::fields {

// UTF-8 JSON, in which comments are allowed. An error begins "FILE:LINE: ", or else "line N: ".
absl::StatusOr<Node> ParseJson(std::string_view json, std::string_view file = {},
                               size_t max_nodes = kMaxNodes);

// ParseJson, then Read. A text of nothing but space is an empty message.
absl::Status FromJson(std::string_view json, google::protobuf::Message& message);

// Protobuf's JSON form, with zero values, on one line.
std::string ToJson(const google::protobuf::Message& message);

// Any bytes as a JSON string, with its quotes.
std::string JsonString(std::string_view text);
// The same with every letter outside ASCII escaped, as an HTTP header needs it.
std::string AsciiJsonString(std::string_view text);

}  // namespace orrery::fields
