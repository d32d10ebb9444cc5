#pragma once

#include <absl/status/status.h>

#include "assets/import/gltf/document.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets::gltf {

// Adds the nodes of the default scene, the joints that they need from outside it, and their skins.
// A node's `mesh` is left as the document's index, for ReadMeshes.
absl::Status ReadNodes(const Document& document, Asset& asset);

}  // namespace orrery::assets::gltf
