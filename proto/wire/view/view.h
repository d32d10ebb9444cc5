#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "orrery/v1/session.pb.h"
#include "sim/interest/view.h"

namespace orrery::wire {

// Checked. `avatar` is the name of the session's, or empty.
absl::StatusOr<View> FromProto(const v1::View& message, const std::string& avatar);

}  // namespace orrery::wire
