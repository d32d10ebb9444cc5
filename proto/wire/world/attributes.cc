#include "proto/wire/world/attributes.h"

#include "sim/base/error.h"
#include "sim/base/overloaded.h"

namespace orrery::wire {

using google::protobuf::Value;

absl::Status ReadAttributes(const AttributeMap& attributes, TraitsPatch& patch) {
  for (const auto& [key, value] : attributes) {
    switch (value.kind_case()) {
      case Value::kBoolValue:
        patch.attributes.push_back({key, value.bool_value()});
        break;
      case Value::kNumberValue:
        patch.attributes.push_back({key, value.number_value()});
        break;
      case Value::kStringValue:
        patch.attributes.push_back({key, value.string_value()});
        break;
      case Value::kNullValue:
        patch.remove_attributes.push_back(key);
        break;
      default:
        return InvalidArgument("INVALID_ATTRIBUTE",
                               "attributes: %s must be a string, a number, a boolean or null",
                               Quoted(key));
    }
  }
  return absl::OkStatus();
}

void ToProto(const std::vector<Attribute>& attributes, AttributeMap* out) {
  for (const Attribute& attribute : attributes) {
    Value& value = (*out)[attribute.key];
    std::visit(Overloaded{[&](bool flag) { value.set_bool_value(flag); },
                          [&](double number) { value.set_number_value(number); },
                          [&](const std::string& text) { value.set_string_value(text); }},
               attribute.value);
  }
}

}  // namespace orrery::wire
