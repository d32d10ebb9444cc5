#include "proto/rpc/method_rules.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

namespace orrery::rpc {

const v1::MethodRules& RulesOf(const Method& method) {
  return method.options().GetExtension(v1::method_rules);
}

const google::protobuf::FieldDescriptor* WorldFieldOf(const Method& method) {
  const v1::MethodRules& rules = RulesOf(method);
  if (rules.scope() != v1::MethodRules::SCOPE_WORLD) return nullptr;
  return method.input_type()->FindFieldByName(rules.world_field().empty() ? "world"
                                                                          : rules.world_field());
}

std::string WorldOf(const Method& method, const google::protobuf::Message& request) {
  const google::protobuf::FieldDescriptor* const field = WorldFieldOf(method);
  return field != nullptr ? request.GetReflection()->GetString(request, field) : "";
}

}  // namespace orrery::rpc
