// The API's methods, by reflection.

#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <string_view>

#include "proto/rpc/link.h"

namespace google::protobuf {
class Descriptor;
class Message;
}  // namespace google::protobuf

namespace orrery::rpc {

// Service by service.
std::span<const Method* const> AllMethods();

// By "Apply", "WorldService/Apply" or "orrery.v1.WorldService/Apply". No two services share a
// method's name. The error lists the methods.
absl::StatusOr<const Method*> FindMethod(std::string_view name);

// The same for a name in Orrery's own source, where a wrong one is a bug and aborts.
const Method& MethodNamed(std::string_view name);

std::unique_ptr<google::protobuf::Message> NewMessage(const google::protobuf::Descriptor& type);

}  // namespace orrery::rpc
