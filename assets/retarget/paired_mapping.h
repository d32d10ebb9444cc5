#pragma once

#include <span>

#include "assets/retarget/mapping.h"

namespace orrery::assets::retarget {

// For skeletons of any shape, whose joints are paired already: `pairs` has, for each node of the
// source, the target's node or kNone. Their rest poses are taken to face the same way.
Mapping MapPairs(const Rig& source, const Rig& target, std::span<const int> pairs);

// Whether many bones point another way in the two rest poses. Nothing then says how such a bone is
// turned about its own length.
bool HasUnlikeRestPoses(const Mapping& mapping);

}  // namespace orrery::assets::retarget
