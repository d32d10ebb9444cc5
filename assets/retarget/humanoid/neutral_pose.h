// Other poses than the rest pose in which a figure may stand, as local transforms.

#pragma once

#include <optional>
#include <vector>

#include "sim/model/model.h"

namespace orrery::assets::retarget {

// The pose in which the largest skin was bound, if it is another than the rest pose. Some exporters
// leave the nodes at whatever frame was showing.
std::optional<std::vector<NodeTransform>> BindPoseOf(const Model& model);

// The start of the first clip, if there is one. Some motion capture files lay every bone along one
// axis until a frame turns it.
std::optional<std::vector<NodeTransform>> FirstFrameOf(const Model& model);

}  // namespace orrery::assets::retarget
