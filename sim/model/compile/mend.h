// Repairs of what exporters get wrong. Each adds a warning where its result could surprise.

#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "sim/model/compile/asset.h"
#include "sim/model/rig.h"

namespace orrery {

// Its tracks already refer to the nodes of `skeleton`.
absl::StatusOr<Clip> MendClip(Asset::Clip source, const Skeleton& skeleton,
                              std::vector<std::string>& warnings);

absl::Status MendMesh(Mesh& mesh, std::vector<std::string>& warnings);

void MendSkin(Skin& skin);

}  // namespace orrery
