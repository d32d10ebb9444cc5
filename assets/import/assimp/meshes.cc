#include <algorithm>
#include <limits>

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

// Assimp's morph targets are whole meshes, and ours are offsets.
std::vector<glm::vec3> OffsetsOf(const aiVector3D* target, const std::vector<glm::vec3>& base) {
  std::vector<glm::vec3> offsets = VectorsOf(target, base.size());
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] -= base[i];
  return offsets;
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
  for (const aiAnimMesh* shape : std::span(mesh.mAnimMeshes, mesh.mNumAnimMeshes)) {
    MorphTarget& target = primitive.morph_targets.emplace_back();
    if (shape->mNumVertices != count) continue;
    target = {OffsetsOf(shape->mVertices, primitive.positions),
              OffsetsOf(shape->mNormals, primitive.normals)};
  }
  return primitive;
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
                     Asset& asset) {
  std::vector<const aiMesh*> parts;
  for (const unsigned index : std::span(source.mMeshes, source.mNumMeshes)) {
    if (index < scene.mNumMeshes) parts.push_back(scene.mMeshes[index]);
  }
  const bool skinned = std::ranges::any_of(parts, &aiMesh::HasBones);

  Mesh mesh = {.name = asset.nodes[node].name};
  Skin skin;
  for (const aiMesh* part : parts) {
    Primitive vertices = ReadVertices(*part);
    if (skinned) ReadBones(*part, node, nodes, skin, vertices, asset.warnings);
    for (size_t i = mesh.morph_target_names.size(); i < part->mNumAnimMeshes; ++i) {
      mesh.morph_target_names.push_back(TextOf(part->mAnimMeshes[i]->mName));
      asset.nodes[node].morph_weights.push_back(part->mAnimMeshes[i]->mWeight);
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
