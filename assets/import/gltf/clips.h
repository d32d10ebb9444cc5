#pragma once

#include <absl/status/status.h>

#include "assets/import/gltf/document.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets::gltf {

// Adds a clip for each animation, in order, to an asset that has its nodes.
absl::Status ReadClips(const Document& document, Asset& asset);

}  // namespace orrery::assets::gltf
