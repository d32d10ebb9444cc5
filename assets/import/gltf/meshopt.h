#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

namespace orrery::assets::gltf {

// A buffer view as EXT_meshopt_compression describes it.
struct MeshoptView {
  std::string_view bytes;
  size_t count = 0;
  size_t stride = 0;
  std::string_view mode;
  std::string_view filter;  // May be empty.
};

absl::StatusOr<std::string> DecodeMeshopt(const MeshoptView& view);

}  // namespace orrery::assets::gltf
