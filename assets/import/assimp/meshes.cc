#include <algorithm>
#include <limits>
#include <map>

#include "assets/import/assimp/convert.h"
#include "assets/import/convert/influences.h"
#include "assets/import/convert/polygon.h"
#include "assets/import/convert/weld.h"
#include "sim/base/error.h"

namespace orrery::assets::assimp {
namespace {

std::vector<glm::vec3> VectorsOf(const aiVector3D* vectors, size_t count) {
  std::vector<glm::vec3> converted;
  for (size_t i = 0; vectors && i < count; ++i) converted.push_back(VectorOf(vectors[i]));
  return converted;
}

// Without indices.
Primitive ReadVertices(const aiMesh& mesh) {
  const size_t count = mesh.mNumVertices;
  Primitive primitive = {.material = static_cast<int>(mesh.mMaterialIndex),
                         .positions = VectorsOf(mesh.mVertices, count),
                         .normals = VectorsOf(mesh.mNormals, count)};
  if (!std::ranges::all_of(primitive.normals, IsFinite<glm::vec3>)) primitive.normals.clear();
  for (size_t set = 0; set < primitive.uvs.size(); ++set) {
    for (const glm::vec3& uv : VectorsOf(mesh.mTextureCoords[set], count)) {
      primitive.uvs[set].push_back(IsFinite(uv) ? glm::vec2(uv.x, 1 - uv.y) : glm::vec2(0));
    }
  }
  for (size_t i = 0; mesh.mColors[0] && i < count; ++i) {
    const aiColor4D& color = mesh.mColors[0][i];
    primitive.colors.emplace_back(color.r, color.g, color.b, color.a);
  }
  return primitive;
}

// Gives the vertices the positions and morph targets of the points that they stand for. The targets
// follow those that the mesh has from other lists.
void TracePoints(const PointList& points, size_t first_target, Primitive& vertices) {
  vertices.morph_targets.resize(first_target + points.targets.size());
  for (glm::vec3& position : vertices.positions) {
    const size_t point = std::min(static_cast<size_t>(position.x), points.positions.size() - 1);
    position = points.positions[point];
    for (size_t i = 0; i < points.targets.size(); ++i) {
      vertices.morph_targets[first_target + i].positions.push_back(
          points.targets[i].offsets[point]);
    }
  }
}

uint16_t JointOf(int node, const glm::mat4& inverse_bind_matrix, Skin& skin) {
  size_t joint = 0;
  while (joint < skin.joints.size() &&
         (skin.joints[joint] != node || skin.inverse_bind_matrices[joint] != inverse_bind_matrix)) {
    ++joint;
  }
  if (joint == skin.joints.size()) {
    skin.joints.push_back(node);
    skin.inverse_bind_matrices.push_back(inverse_bind_matrix);
  }
  return static_cast<uint16_t>(joint);
}

// A vertex that no bone holds stays with `node`, the mesh's own.
void ReadBones(const aiMesh& mesh, int node, const NodesByName& nodes, Skin& skin,
               Primitive& primitive, std::vector<std::string>& warnings) {
  std::vector<std::vector<Influence>> by_vertex(primitive.positions.size());
  bool warned = false;
  for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
    const auto found = nodes.find(TextOf(bone->mName));
    if (found == nodes.end()) {
      if (std::exchange(warned, true)) continue;
      warnings.push_back(absl::StrFormat("a skin uses bone %s, which is not in the file",
                                         Quoted(TextOf(bone->mName))));
      continue;
    }
    const uint16_t joint = JointOf(found->second, MatrixOf(bone->mOffsetMatrix), skin);
    for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights)) {
      if (weight.mVertexId >= by_vertex.size() || !(weight.mWeight > 0)) continue;
      by_vertex[weight.mVertexId].push_back({joint, weight.mWeight});
    }
  }
  const bool loose = std::ranges::any_of(by_vertex, &std::vector<Influence>::empty);
  SetInfluences(by_vertex, loose ? JointOf(node, glm::mat4(1), skin) : 0, primitive);
}

// One of Assimp's meshes may mix polygons, lines and points.
absl::Status AddFaces(const aiMesh& source, const Primitive& vertices, Mesh& mesh) {
  std::vector<uint32_t> triangles;
  std::vector<uint32_t> lines;
  std::vector<uint32_t> points;
  for (const aiFace& face : std::span(source.mFaces, source.mFaces ? source.mNumFaces : 0)) {
    const std::span<const uint32_t> corners(face.mIndices, face.mNumIndices);
    if (std::ranges::any_of(corners, [&](uint32_t i) { return i >= vertices.positions.size(); })) {
      return InvalidArgument("INVALID_MODEL", "a face uses a vertex that does not exist");
    }
    if (corners.size() == 1) points.push_back(corners[0]);
    if (corners.size() == 2) lines.insert(lines.end(), corners.begin(), corners.end());
    Triangulate(corners, vertices.positions, triangles);
  }
  // A cloud of points has no faces at all.
  for (uint32_t i = 0; source.mNumFaces == 0 && i < vertices.positions.size(); ++i)
    points.push_back(i);

  for (const auto& [topology, indices] : {std::pair(Topology::kTriangles, &triangles),
                                          {Topology::kLines, &lines},
                                          {Topology::kPoints, &points}}) {
    if (indices->empty()) continue;
    Primitive& primitive = mesh.primitives.emplace_back(vertices);
    primitive.topology = topology;
    primitive.indices = std::move(*indices);
    // Assimp's own step merges vertices whose weights differ.
    Weld(primitive);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddMesh(const aiScene& scene, const aiNode& source, int node, const NodesByName& nodes,
                     const PointLists& points, Asset& asset) {
  std::vector<const aiMesh*> parts;
  for (const unsigned index : std::span(source.mMeshes, source.mNumMeshes)) {
    if (index < scene.mNumMeshes) parts.push_back(scene.mMeshes[index]);
  }
  const bool skinned = std::ranges::any_of(parts, &aiMesh::HasBones);

  Mesh mesh = {.name = asset.nodes[node].name};
  Skin skin;
  std::map<const PointList*, size_t> first_targets;
  for (const aiMesh* part : parts) {
    Primitive vertices = ReadVertices(*part);
    if (skinned) ReadBones(*part, node, nodes, skin, vertices, asset.warnings);
    if (const auto found = points.find(TextOf(part->mName)); found != points.end()) {
      const PointList& list = found->second;
      const auto [first, is_new] = first_targets.try_emplace(&list, mesh.morph_target_names.size());
      for (size_t i = 0; is_new && i < list.targets.size(); ++i) {
        mesh.morph_target_names.push_back(list.targets[i].name);
        asset.nodes[node].morph_weights.push_back(list.targets[i].weight);
      }
      TracePoints(list, first->second, vertices);
    }
    ORRERY_RETURN_IF_ERROR(AddFaces(*part, vertices, mesh));
  }
  if (mesh.primitives.empty()) return absl::OkStatus();
  if (skin.joints.size() > std::numeric_limits<uint16_t>::max()) {
    return InvalidArgument("INVALID_MODEL", "it has more than 65535 bones");
  }

  for (Primitive& primitive : mesh.primitives) {
    primitive.morph_targets.resize(mesh.morph_target_names.size());
  }
  asset.nodes[node].mesh = static_cast<int>(asset.meshes.size());
  asset.meshes.push_back(std::move(mesh));
  if (skinned) {
    asset.nodes[node].skin = static_cast<int>(asset.skins.size());
    asset.skins.push_back(std::move(skin));
  }
  return absl::OkStatus();
}

}  // namespace orrery::assets::assimp
