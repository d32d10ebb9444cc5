#pragma once

#include <absl/status/status.h>
#include <google/protobuf/struct.pb.h>

#include <string>
#include <vector>

#include "sim/world/commands/command.h"

namespace orrery::wire {

using AttributeMap = google::protobuf::Map<std::string, google::protobuf::Value>;

// Fills in the patch's `attributes`, and for each null its `remove_attributes`.
absl::Status ReadAttributes(const AttributeMap& attributes, TraitsPatch& patch);

void ToProto(const std::vector<Attribute>& attributes, AttributeMap* out);

}  // namespace orrery::wire
