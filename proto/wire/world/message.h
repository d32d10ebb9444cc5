// The `message` command, and the event that it raises.

#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/command.pb.h"
#include "sim/world/commands/command.h"

namespace orrery::wire {

// It refuses data that JSON cannot hold, which would break the streams of the message's readers.
absl::StatusOr<RaiseMessage> FromProto(const v1::MessageCommand& message);

void ToProto(const WorldMessage& message, v1::Event::Message* out);
WorldMessage FromProto(const v1::Event::Message& message);

}  // namespace orrery::wire
