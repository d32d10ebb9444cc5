#pragma once

#include <absl/status/status.h>

#include "server/import/gltf/document.h"
#include "sim/model/asset.h"

namespace orrery::server::gltf {

// Adds a clip for each animation, in order, to an asset that has its nodes.
absl::Status ReadClips(const Document& document, Asset& asset);

}  // namespace orrery::server::gltf
