#pragma once

#include <absl/status/status.h>

#include "assets/import/pipeline/request.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Moves the clips of `source`, which was read from `file`, onto the nodes of `model` that have the
// same names. This is no retargeting: a skeleton of another shape gets a warning, and one with no
// name in common an error.
absl::Status AddClips(Asset source, const ImportRequest::ClipFile& file, Asset& model);

absl::Status AddMarker(const ImportRequest::ClipMarker& marker, Asset& model);

}  // namespace orrery::assets
