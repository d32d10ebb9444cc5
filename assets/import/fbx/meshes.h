#pragma once

#include <absl/status/status.h>

#include "assets/import/convert/recenter.h"
#include "assets/import/fbx/hierarchy.h"
#include "assets/import/fbx/materials.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets::fbx {

// Gives the asset's nodes their meshes, with morph targets and skins.
absl::Status AddMeshes(const Hierarchy& hierarchy, double metres_per_unit, Materials& materials,
                       ExactPlaces& places, Asset& asset);

}  // namespace orrery::assets::fbx
