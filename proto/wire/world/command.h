// Commands from their messages. These check only the messages' shape; World::Apply checks the rest.

#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "orrery/v1/command.pb.h"
#include "sim/world/commands/command.h"

namespace orrery::wire {

// An error names the command, as in "commands[2].spawn: ...".
absl::StatusOr<std::vector<Command>> FromProto(
    const google::protobuf::RepeatedPtrField<v1::Command>& commands);

absl::StatusOr<Spawn> FromProto(const v1::Spawn& spawn);

absl::StatusOr<IfExists> FromProto(v1::IfExists if_exists);

}  // namespace orrery::wire
