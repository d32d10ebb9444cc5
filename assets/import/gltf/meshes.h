#pragma once

#include <absl/status/status.h>

#include "assets/import/gltf/document.h"
#include "assets/import/source/image.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets::gltf {

// Adds the meshes that the asset's nodes use, with their materials. The nodes come with the
// document's mesh indices, and leave with the asset's.
absl::Status ReadMeshes(const Document& document, TextureDecoder& textures, Asset& asset);

}  // namespace orrery::assets::gltf
