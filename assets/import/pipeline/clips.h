#pragma once

#include <absl/status/status.h>

#include "assets/import/pipeline/clip_transfer.h"
#include "assets/import/pipeline/request.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Adds the clips of `source`, which was read from `file`, and names them. `transfer` is the
// model's.
absl::Status AddClips(const Asset& source, const ImportRequest::ClipFile& file,
                      ClipTransfer& transfer, Asset& model);

absl::Status AddMarker(const ImportRequest::ClipMarker& marker, Asset& model);

}  // namespace orrery::assets
