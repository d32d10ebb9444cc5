#pragma once

#include <absl/status/status.h>

#include "server/import/fbx/hierarchy.h"
#include "server/import/fbx/materials.h"
#include "sim/model/asset.h"

namespace orrery::server::fbx {

// Gives the asset's nodes their meshes, with morph targets and skins.
absl::Status AddMeshes(const Hierarchy& hierarchy, Materials& materials, Asset& asset);

}  // namespace orrery::server::fbx
