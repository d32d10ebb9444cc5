// The short forms of vectors, rotations, colours and ranges.

#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include <cstddef>
#include <string_view>

#include "proto/fields/node.h"

namespace orrery::fields {

// A message that can be written as its numbers, in the order of its fields.
struct Tuple {
  std::string_view type;
  size_t fewest;
  size_t most;
  std::string_view form;
};

// Null if the type is none.
const Tuple* TupleOf(const google::protobuf::Descriptor& type);

absl::Status ReadTuple(const Node& node, const Tuple& tuple, google::protobuf::Message& message);

}  // namespace orrery::fields
