#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "assets/import/fbx/record.h"
#include "sim/model/mesh.h"

namespace orrery::assets::fbx {

// The polygons of a mesh that share a material.
struct PolygonGroup {
  int material_slot = 0;  // Among the materials of the mesh's Model.
  int texture_slot = 0;   // In version 6, among its textures; or kNone.
  Primitive primitive;
  // For each vertex, the mesh's control point, by which skins and shapes address it.
  std::vector<uint32_t> points;
};

struct Polygons {
  size_t point_count = 0;
  glm::dvec3 origin{0};  // What has been subtracted from the positions.
  std::vector<std::string_view> uv_set_names;
  std::vector<PolygonGroup> groups;
};

// FBX gives each attribute by point, corner or polygon; this makes a vertex of each combination.
absl::StatusOr<Polygons> ReadPolygons(const Record& geometry, double metres_per_unit);

// An array of indices. Whatever cannot be one becomes the lowest int.
std::vector<int> IndicesIn(const Record& record);

}  // namespace orrery::assets::fbx
