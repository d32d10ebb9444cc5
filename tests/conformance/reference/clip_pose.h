#pragma once

#include <optional>
#include <string>

#include "sim/model/model.h"
#include "sim/model/pose.h"

namespace orrery {

// The pose of an entity paused at `time` in a clip, which must exist; without a clip, at rest.
Pose PoseInClip(const Model& model, const std::optional<std::string>& clip, double time);

}  // namespace orrery
