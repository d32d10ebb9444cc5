// BVH is read here and not by Assimp, which refuses a name with a space in it and a keyword in
// another case, and confuses joints that share a name.

#pragma once

#include <absl/status/statusor.h>

#include "assets/import/source/bundle.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

// A skeleton, and one clip named after the file.
absl::StatusOr<Asset> ImportBvh(const Bundle& bundle);

}  // namespace orrery::assets
