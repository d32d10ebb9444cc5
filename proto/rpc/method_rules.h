// What the .proto files declare about each method; see orrery/v1/method.proto.

#pragma once

#include <string>

#include "orrery/v1/method.pb.h"
#include "proto/rpc/link.h"

namespace orrery::rpc {

const v1::MethodRules& RulesOf(const Method& method);

// The field of the method's request that names the world. Null if the scope is not SCOPE_WORLD.
const google::protobuf::FieldDescriptor* WorldFieldOf(const Method& method);

// The value of that field in `request`, or empty if there is no such field.
std::string WorldOf(const Method& method, const google::protobuf::Message& request);

}  // namespace orrery::rpc
