#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "sim/model/model.h"

namespace orrery::assets {

// A model as a binary glTF 2.0 file with nothing outside it. Its nodes and clips have the model's
// names, order and poses. The same model always gives the same bytes.
absl::StatusOr<std::string> ExportGlb(const Model& model);

}  // namespace orrery::assets
