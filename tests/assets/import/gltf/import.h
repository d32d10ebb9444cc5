#pragma once

#include <string>
#include <utility>
#include <vector>

#include "assets/import/gltf/gltf.h"
#include "sim/base/error.h"
#include "sim/model/compile/compile.h"
#include "tests/assets/import/gltf/file/gltf_file.h"

namespace orrery::assets {

inline absl::StatusOr<std::shared_ptr<const Model>> Import(
    std::string bytes, std::vector<Bundle::File> companions = {}) {
  companions.insert(companions.begin(), {"model.gltf", std::move(bytes)});
  ORRERY_ASSIGN_OR_RETURN(Asset asset, ImportGltf(Bundle(std::move(companions))));
  return CompileModel(std::move(asset));
}

inline absl::StatusOr<std::shared_ptr<const Model>> Import(const GltfFile& file) {
  return Import(file.Glb());
}

inline const Primitive& FirstPrimitive(const Model& model) {
  return model.meshes.at(0).primitives.at(0);
}

}  // namespace orrery::assets
