#pragma once

#include <string>
#include <utility>
#include <vector>

#include "server/import/gltf/gltf.h"
#include "sim/base/error.h"
#include "sim/model/compile.h"
#include "tests/server/import/gltf/file/gltf_file.h"

namespace orrery::server {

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

}  // namespace orrery::server
