#pragma once

#include <absl/status/statusor.h>

#include "assets/import/source/bundle.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Reads the default scene of a .gltf or .glb file, which need not have meshes. Every offset, count
// and reference that is followed is checked first; what the numbers mean is left to CompileModel.
absl::StatusOr<Asset> ImportGltf(const Bundle& bundle);

}  // namespace orrery::assets
