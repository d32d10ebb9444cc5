// The formats that Assimp reads for us, each with the corrections that it needs.

#pragma once

#include <absl/status/statusor.h>

#include "assets/import/source/bundle.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

absl::StatusOr<Asset> ImportCollada(const Bundle& bundle);
absl::StatusOr<Asset> ImportDirectX(const Bundle& bundle);
absl::StatusOr<Asset> ImportObj(const Bundle& bundle);

}  // namespace orrery::assets
