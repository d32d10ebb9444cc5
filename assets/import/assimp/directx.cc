#include <absl/strings/match.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "assets/bundle/encodings.h"
#include "assets/import/assimp/assimp.h"
#include "assets/import/assimp/convert.h"
#include "assets/import/assimp/directx_text.h"
#include "assets/import/assimp/read.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace {

bool IsBinary(std::string_view bytes) {
  return bytes.starts_with("xof ") && bytes.find("bin ") == 8;
}

absl::StatusOr<std::string> Prepare(std::string_view file) {
  ORRERY_ASSIGN_OR_RETURN(std::string bytes, UncompressedDirectX(file));
  if (IsBinary(bytes)) return bytes;
  const std::string text = PlainText(bytes);
  const size_t start = text.find("xof ");
  if (start == std::string::npos || text.size() < start + 16) {
    return InvalidArgument("INVALID_MODEL",
                           "it does not start with a header such as \"xof 0303txt 0032\"");
  }
  return assimp::TidyDirectXText(std::string_view(text).substr(start));
}

// DirectX's own default is 4800 ticks a second, but most exporters that state no rate count frames.
// The two are easily told apart.
void GuessTickRate(Asset& asset) {
  float longest = 0;
  float closest = std::numeric_limits<float>::infinity();
  for (const Asset::Clip& clip : asset.clips) {
    for (const Track& track : clip.tracks) {
      for (size_t key = 1; key < track.times.size(); ++key) {
        longest = std::max(longest, track.times[key]);
        const float gap = track.times[key] - track.times[key - 1];
        if (gap > 0) closest = std::min(closest, gap);
      }
    }
  }
  const float rate = longest >= 1000 && closest >= 16 ? 4800 : 25;
  for (Asset::Clip& clip : asset.clips) {
    for (Track& track : clip.tracks) {
      for (float& time : track.times) time /= rate;
    }
  }
  asset.warnings.push_back(absl::StrFormat(
      "the file states no ticks a second, so %g are assumed; add AnimTicksPerSecond to it", rate));
}

// Whether most triangles wind clockwise about their normals, or there are no normals to say.
bool MayBeInsideOut(const Primitive& primitive) {
  if (primitive.normals.empty()) return true;
  int agreement = 0;
  for (size_t i = 0; i < primitive.indices.size(); i += 3) {
    const auto corner = [&](int k) { return primitive.positions[primitive.indices[i + k]]; };
    const glm::vec3 facing = glm::cross(corner(1) - corner(0), corner(2) - corner(0));
    agreement += glm::dot(facing, primitive.normals[primitive.indices[i]]) < 0 ? -1 : 1;
  }
  return agreement < 0;
}

// Direct3D tells a triangle's front by how it winds on the screen, so a file that mirrors a mesh,
// as Blender's root frame does, winds it the other way. Here a mirror keeps the front where it is.
void RewindMirroredMeshes(Asset& asset) {
  std::vector<bool> mirrored;  // Parents come first.
  for (const Asset::Node& node : asset.nodes) {
    const glm::vec3& scale = node.rest.scale;
    mirrored.push_back((scale.x * scale.y * scale.z < 0) !=
                       (node.parent != kNone && mirrored[node.parent]));
  }
  for (size_t index = 0; index < asset.nodes.size(); ++index) {
    const Asset::Node& node = asset.nodes[index];
    bool rewinds = mirrored[index];
    if (node.skin != kNone && !asset.skins[node.skin].joints.empty()) {
      const Skin& skin = asset.skins[node.skin];
      rewinds = mirrored[skin.joints[0]] != (glm::determinant(skin.inverse_bind_matrices[0]) < 0);
    }
    if (node.mesh == kNone || !rewinds) continue;
    for (Primitive& primitive : asset.meshes[node.mesh].primitives) {
      if (primitive.topology != Topology::kTriangles || !MayBeInsideOut(primitive)) continue;
      for (size_t i = 0; i < primitive.indices.size(); i += 3) {
        std::swap(primitive.indices[i + 1], primitive.indices[i + 2]);
      }
    }
  }
}

// Assimp refuses a file of animation alone, for its lack of frames. So it is given an empty one.
std::string WithAFrame(const std::string& bytes) {
  using std::string_literals::operator""s;
  // The tokens of "Frame x { }".
  return bytes +
         (IsBinary(bytes) ? "\1\0\5\0\0\0Frame\1\0\1\0\0\0x\n\0\v\0"s : "\nFrame x {\n}\n"s);
}

// A node without a parent for each name that the file animates, with its keys as they are.
absl::StatusOr<Asset> ReadAnimationAlone(const std::string& bytes) {
  ORRERY_ASSIGN_OR_RETURN(const auto scene, assimp::ReadScene(WithAFrame(bytes), "x"));
  Asset asset;
  assimp::NodesByName nodes;
  for (const aiAnimation* animation : std::span(scene->mAnimations, scene->mNumAnimations)) {
    for (const aiNodeAnim* channel : std::span(animation->mChannels, animation->mNumChannels)) {
      const std::string name = assimp::TextOf(channel->mNodeName);
      if (nodes.try_emplace(name, asset.nodes.size()).second) asset.nodes.push_back({.name = name});
    }
    assimp::AddClip(*animation, nodes, nodes, asset);
  }
  if (asset.clips.empty())
    return InvalidArgument("INVALID_MODEL", "it has no frames, meshes or keys");
  if (scene->mAnimations[0]->mTicksPerSecond == 0) GuessTickRate(asset);
  return asset;
}

}  // namespace

absl::StatusOr<Asset> ImportDirectX(const Bundle& bundle) {
  ORRERY_ASSIGN_OR_RETURN(const std::string bytes, Prepare(bundle.main().bytes));
  // Assimp mirrors the scene, since the format is left-handed.
  const absl::StatusOr<std::shared_ptr<const aiScene>> read = assimp::ReadScene(bytes, "x");
  if (absl::StrContains(read.status().message(), "No root node")) return ReadAnimationAlone(bytes);
  ORRERY_ASSIGN_OR_RETURN(const auto scene, read);
  const aiNode& root = *scene->mRootNode;
  const bool without_root = root.mName == aiString("$dummy_root") && root.mNumMeshes == 0;
  ORRERY_ASSIGN_OR_RETURN(Asset asset, assimp::ConvertScene(*scene, without_root));
  ORRERY_RETURN_IF_ERROR(AddMaterials(assimp::ReadSurfaces(*scene), bundle, asset));

  RewindMirroredMeshes(asset);
  if (!asset.clips.empty() && scene->mAnimations[0]->mTicksPerSecond == 0) GuessTickRate(asset);
  const auto lacks_uvs = [](const aiMesh* mesh) { return !mesh->HasTextureCoords(0); };
  if (!asset.images.empty() &&
      std::any_of(scene->mMeshes, scene->mMeshes + scene->mNumMeshes, lacks_uvs) &&
      bytes.find("DeclData") != std::string::npos) {
    asset.warnings.emplace_back(
        "texture coordinates in DeclData are not read; export them as MeshTextureCoords");
  }
  return asset;
}

}  // namespace orrery::assets
