// Fills messages from trees by reflection. It accepts protobuf's JSON form, and these short forms:
//
//   [1, 2, 3] or "1,2,3"       a Vec3; likewise a Quat, a Color or a Range
//   2                          an even `scale`, or a Range of one value
//   {axis: [0, 1, 0], degrees: 90}   a Quat
//   "#rrggbb"                  a Color; also #rgb, #rgba and #rrggbbaa
//   once                       LOOP_ONCE: an enum value without its prefix, in any case
//   Walk                       an Animation of that clip
//   Exit                       a Label with that text
//   [a, b]                     a message that only wraps a list
//   a                          a list of one

#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>

#include "proto/fields/node.h"

namespace google::protobuf {
class Descriptor;
class FieldDescriptor;
class Message;
}  // namespace google::protobuf

namespace orrery::fields {

// Where a tree came from, for errors, which read "FILE:LINE: PATH.field: cause".
struct Origin {
  std::string file;  // If empty, errors give no line either.
  std::string path;  // Of the tree within a larger one, such as "commands[2]".
};

// Merges `node` into `message`. Unknown and repeated keys are refused, as are NaN and infinity.
absl::Status Read(const Node& node, google::protobuf::Message& message, const Origin& origin = {});

// The field whose name is SameName as `name`, or null.
const google::protobuf::FieldDescriptor* FindField(const google::protobuf::Descriptor& type,
                                                   std::string_view name);

}  // namespace orrery::fields
