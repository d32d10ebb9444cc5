#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "orrery/v1/entity.pb.h"
#include "sim/world/motion/motion.h"

namespace orrery::wire {

// An error names the motion, as in "motions[1]: ...".
absl::StatusOr<std::vector<NewMotion>> FromProto(
    const google::protobuf::RepeatedPtrField<v1::Motion>& motions);

void ToProto(const Motion& motion, v1::Motion* out);

}  // namespace orrery::wire
