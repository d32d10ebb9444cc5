// STL is read here and not by Assimp, which rounds survey coordinates to floats and refuses a
// binary file with bytes after its last triangle.

#pragma once

#include <absl/status/statusor.h>

#include "assets/import/source/bundle.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Reads binary or text STL. Each solid is a node, and is shaded flat.
absl::StatusOr<Asset> ImportStl(const Bundle& bundle);

}  // namespace orrery::assets
