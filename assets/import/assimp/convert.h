// From Assimp's scene to an Asset, as far as every format is alike.

#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <assimp/scene.h>

#include <span>
#include <string>
#include <vector>

#include "assets/import/assimp/point_list.h"
#include "assets/import/convert/surface.h"
#include "sim/base/text.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets::assimp {

// Without materials: ReadSurfaces gives one for each index that the meshes use. Assimp's root node
// is left out if it is a mere holder, and its transform is then the caller's to apply.
absl::StatusOr<Asset> ConvertScene(const aiScene& scene, bool without_root,
                                   const PointLists& points = {});

std::vector<Surface> ReadSurfaces(const aiScene& scene);

// The parts of ConvertScene.

using NodesByName = absl::flat_hash_map<std::string, int>;

absl::Status AddMesh(const aiScene& scene, const aiNode& source, int node, const NodesByName& nodes,
                     const PointLists& points, Asset& asset);
void AddClip(const aiAnimation& animation, const NodesByName& nodes, const NodesByName& mesh_nodes,
             Asset& asset);

inline std::string TextOf(const aiString& text) { return ValidUtf8(text.C_Str()); }
inline glm::vec3 VectorOf(const aiVector3D& v) { return {v.x, v.y, v.z}; }

inline glm::mat4 MatrixOf(const aiMatrix4x4& m) {
  return {m.a1, m.b1, m.c1, m.d1, m.a2, m.b2, m.c2, m.d2,
          m.a3, m.b3, m.c3, m.d3, m.a4, m.b4, m.c4, m.d4};
}

}  // namespace orrery::assets::assimp
