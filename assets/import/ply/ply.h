// PLY is read here and not by Assimp, which rounds survey coordinates to floats and misreads a
// binary file whose data starts with a line feed.

#pragma once

#include <absl/status/statusor.h>

#include "assets/import/source/bundle.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Reads text or binary PLY: polygons and strips, or else edges, or else points.
absl::StatusOr<Asset> ImportPly(const Bundle& bundle);

}  // namespace orrery::assets
