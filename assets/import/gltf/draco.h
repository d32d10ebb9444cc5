#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "assets/import/gltf/elements.h"

namespace orrery::assets::gltf {

struct DracoGeometry {
  std::optional<std::vector<uint32_t>> triangles;  // A point cloud has none.
  std::map<int, Elements> attributes;              // By their ids in the stream.
};

absl::StatusOr<DracoGeometry> DecodeDraco(std::string_view bytes);

}  // namespace orrery::assets::gltf
