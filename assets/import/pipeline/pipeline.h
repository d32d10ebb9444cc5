// Import, validate, flatten, bake and compile, in this process. A server goes through Importer
// instead, because a broken file can crash a parser.

#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "assets/import/pipeline/request.h"
#include "assets/import/source/bundle.h"
#include "sim/model/model.h"

namespace orrery::assets {

absl::StatusOr<std::shared_ptr<const Model>> ImportModel(ImportRequest request,
                                                         const BundleLimits& limits = {});

// Imports a file on disk, with the companions that the command-line client would send.
absl::StatusOr<std::shared_ptr<const Model>> ImportModelFile(const std::filesystem::path& path);

}  // namespace orrery::assets
