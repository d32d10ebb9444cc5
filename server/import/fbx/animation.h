#pragma once

#include <span>

#include "server/import/fbx/hierarchy.h"
#include "server/import/fbx/take.h"
#include "sim/model/asset.h"

namespace orrery::server::fbx {

// Gives an empty asset a node for each of the hierarchy's, at the same index, and a clip for each
// take. A node that needs its Placement's compensation gets a parent for it, after the others.
void AddNodesAndClips(const Hierarchy& hierarchy, std::span<const Take> takes, Asset& asset);

}  // namespace orrery::server::fbx
