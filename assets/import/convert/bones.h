#pragma once

#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Gives a skeleton without geometry something to show: one skinned mesh, with a pointed bone from
// each node to each of its children.
void AddVisibleBones(Asset& asset);

}  // namespace orrery::assets
