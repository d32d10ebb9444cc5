#pragma once

#include <absl/status/status.h>

#include "server/import/gltf/document.h"
#include "server/import/source/image.h"
#include "sim/model/asset.h"

namespace orrery::server::gltf {

// Adds the meshes that the asset's nodes use, with their materials. The nodes come with the
// document's mesh indices, and leave with the asset's.
absl::Status ReadMeshes(const Document& document, TextureDecoder& textures, Asset& asset);

}  // namespace orrery::server::gltf
