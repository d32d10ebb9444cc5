// One value from its text. Errors give the cause alone; the caller knows the field.

#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/fields/node.h"

namespace google::protobuf {
class FieldDescriptor;
class Message;
}  // namespace google::protobuf

namespace orrery::fields {

// A finite decimal number, such as 30, +1, .5 or 1e3.
std::optional<double> ParseNumber(std::string_view text);

// The three or four channels of #rgb, #rgba, #rrggbb or #rrggbbaa. The # is optional, since a URL
// has to escape it.
std::optional<std::vector<double>> ParseHexColor(std::string_view text);

// Sets a field that is not a message, or adds to it if it is repeated.
absl::Status SetScalar(const Node& node, const google::protobuf::FieldDescriptor& field,
                       google::protobuf::Message& message);

// "expected WHAT, not ..." with what `node` is.
absl::Status Expected(std::string_view what, const Node& node);

}  // namespace orrery::fields
