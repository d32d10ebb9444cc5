// FBX is read here and not by Assimp, which poses many ordinary files wrongly and without a word:
// it mishandles either pivots or joint orientations, ignores how scale is inherited, and joins keys
// with straight lines. This reader evaluates the file's own transform chain and curves, and samples
// the result.

#pragma once

#include <absl/status/statusor.h>

#include "assets/import/source/bundle.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Reads binary or text FBX, from version 6 on.
absl::StatusOr<Asset> ImportFbx(const Bundle& bundle);

}  // namespace orrery::assets
