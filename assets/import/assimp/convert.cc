#include "assets/import/assimp/convert.h"

#include <map>

#include "sim/base/error.h"

namespace orrery::assets::assimp {
namespace {

// Returns the source of each node.
std::vector<const aiNode*> AddNodes(const aiNode& root, bool without_root, Asset& asset) {
  std::vector<const aiNode*> sources;
  std::vector<std::pair<const aiNode*, int>> waiting = {{&root, kNone}};
  bool sheared = false;
  while (!waiting.empty()) {
    const auto [source, parent] = waiting.back();
    waiting.pop_back();
    int index = kNone;
    if (source != &root || !without_root) {
      index = static_cast<int>(sources.size());
      const glm::dmat4 matrix = MatrixOf(source->mTransformation);
      const Transform rest = Decompose(matrix);
      sources.push_back(source);
      asset.nodes.push_back({.name = TextOf(source->mName),
                             .parent = parent,
                             .rest = {rest.position, glm::quat(rest.rotation), rest.scale}});
      for (int axis = 0; axis < 3 && !sheared; ++axis) {
        sheared =
            glm::distance(matrix[axis], rest.ToMatrix()[axis]) > 0.01 * glm::length(matrix[axis]);
        if (!sheared) continue;
        asset.warnings.push_back(
            absl::StrFormat("the matrix of node %s shears, and that is left out; apply its "
                            "transform before exporting",
                            Quoted(asset.nodes.back().name)));
      }
    }
    for (unsigned i = source->mNumChildren; i-- > 0;)
      waiting.emplace_back(source->mChildren[i], index);
  }
  return sources;
}

NodesByName IndexNames(const Asset& asset, std::span<const aiNode* const> sources,
                       bool meshes_first) {
  NodesByName nodes;
  for (const bool with_mesh : {meshes_first, !meshes_first}) {
    for (int node = 0; node < std::ssize(sources); ++node) {
      if ((sources[node]->mNumMeshes > 0) == with_mesh)
        nodes.try_emplace(asset.nodes[node].name, node);
    }
  }
  return nodes;
}

}  // namespace

absl::StatusOr<Asset> ConvertScene(const aiScene& scene, bool without_root,
                                   const PointLists& points) {
  Asset asset;
  const std::vector<const aiNode*> sources = AddNodes(*scene.mRootNode, without_root, asset);
  // Where a joint and a mesh share a name, bones and keys mean the joint.
  const NodesByName nodes = IndexNames(asset, sources, /*meshes_first=*/false);
  const NodesByName mesh_nodes = IndexNames(asset, sources, /*meshes_first=*/true);

  // The first node with each list of meshes, whose mesh later ones can share.
  std::map<std::vector<unsigned>, int> firsts;
  for (int node = 0; node < std::ssize(sources); ++node) {
    const aiNode& source = *sources[node];
    const std::vector meshes(source.mMeshes, source.mMeshes + source.mNumMeshes);
    const int first = firsts.try_emplace(meshes, node).first->second;
    if (first != node && asset.nodes[first].skin == kNone) {
      asset.nodes[node].mesh = asset.nodes[first].mesh;
      asset.nodes[node].morph_weights = asset.nodes[first].morph_weights;
    } else {
      ORRERY_RETURN_IF_ERROR(Within("mesh " + Quoted(asset.nodes[node].name),
                                    AddMesh(scene, source, node, nodes, points, asset)));
    }
  }
  for (const aiAnimation* animation : std::span(scene.mAnimations, scene.mNumAnimations)) {
    AddClip(*animation, nodes, mesh_nodes, asset);
  }
  return asset;
}

}  // namespace orrery::assets::assimp
