#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace orrery::fields {

enum class ZeroValues : bool { kOmit, kPrint };

// Protobuf's JSON form on one line, with each map's entries in the order of their keys. So equal
// messages give equal text.
std::string SortedJson(const google::protobuf::Message& message, ZeroValues zeros);

}  // namespace orrery::fields
