#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "sim/model/compile/asset.h"
#include "sim/model/model.h"

namespace orrery {

// Validates, flattens, bakes and measures an asset. What can be mended (weights that do not sum to
// 1, keys out of order, names used twice) is mended, with a warning where the result could
// surprise.
absl::StatusOr<std::shared_ptr<const Model>> CompileModel(Asset asset);

// Makes a rig that was stored or sent ready to use: checks its indices and numbers, and bakes its
// clips. Its bounds and its clips' motions are kept.
absl::Status RestoreRig(Rig& rig);

// The same for a whole model. The motions of its clips are not stored, so it measures them again.
absl::Status RestoreModel(Model& model);

}  // namespace orrery
