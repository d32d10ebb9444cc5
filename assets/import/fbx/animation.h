#pragma once

#include <span>

#include "assets/import/fbx/hierarchy.h"
#include "assets/import/fbx/take.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets::fbx {

// Gives an empty asset a node for each of the hierarchy's, at the same index, and a clip for each
// take. A node that needs its LocalTransform's compensation gets a parent for it, after the others.
void AddNodesAndClips(const Hierarchy& hierarchy, std::span<const Take> takes, Asset& asset);

}  // namespace orrery::assets::fbx
