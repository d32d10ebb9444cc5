#pragma once

#include <absl/status/status.h>

#include "server/import/gltf/document.h"
#include "sim/model/asset.h"

namespace orrery::server::gltf {

// Adds the nodes of the default scene, the joints that they need from outside it, and their skins.
// A node's `mesh` is left as the document's index, for ReadMeshes.
absl::Status ReadNodes(const Document& document, Asset& asset);

}  // namespace orrery::server::gltf
