// 3MF is read here and not by Assimp, which ignores the unit and cannot follow a component into
// another part, as the files of most slicers require.

#pragma once

#include <absl/status/statusor.h>

#include "assets/import/source/bundle.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

// The bundle holds the parts of the package, with the main one first. Each item of the build and
// each component is a node.
absl::StatusOr<Asset> Import3mf(const Bundle& bundle);

}  // namespace orrery::assets
