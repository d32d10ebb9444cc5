#include "assets/import/pipeline/pipeline.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "assets/bundle/format.h"
#include "assets/bundle/gather.h"
#include "assets/import/3mf/3mf.h"
#include "assets/import/assimp/assimp.h"
#include "assets/import/bvh/bvh.h"
#include "assets/import/convert/bones.h"
#include "assets/import/fbx/fbx.h"
#include "assets/import/gltf/gltf.h"
#include "assets/import/pipeline/clips.h"
#include "assets/import/pipeline/joint_match.h"
#include "assets/import/ply/ply.h"
#include "assets/import/stl/stl.h"
#include "assets/lod/lod.h"
#include "sim/base/error.h"
#include "sim/model/compile/compile.h"

namespace orrery::assets {
namespace {

struct Reader {
  std::string_view name;
  absl::StatusOr<Asset> (*read)(const Bundle&);
};

Reader ReaderOf(ModelFormat format) {
  switch (format) {
    case ModelFormat::kFbx:
      return {"FBX", ImportFbx};
    case ModelFormat::kDirectX:
      return {"DirectX", ImportDirectX};
    case ModelFormat::kCollada:
      return {"Collada", ImportCollada};
    case ModelFormat::kObj:
      return {"OBJ", ImportObj};
    case ModelFormat::kBvh:
      return {"BVH", ImportBvh};
    case ModelFormat::kStl:
      return {"STL", ImportStl};
    case ModelFormat::kPly:
      return {"PLY", ImportPly};
    case ModelFormat::k3mf:
      return {"3MF", Import3mf};
    case ModelFormat::kGltf:
      break;
  }
  return {"glTF", ImportGltf};
}

absl::StatusOr<Asset> ReadAsset(std::string_view filename, std::string bytes,
                                const BundleLimits& limits) {
  ORRERY_ASSIGN_OR_RETURN(const Bundle bundle, Bundle::Open(filename, std::move(bytes), limits));
  const Bundle::File& file = bundle.main();
  if (file.bytes.empty()) return InvalidArgument("INVALID_MODEL", "the file is empty");
  if (file.bytes.starts_with("version https://git-lfs")) {
    return InvalidArgument("INVALID_MODEL", "the file is a Git LFS pointer; run `git lfs pull`");
  }

  const std::optional<ModelFormat> format = DetectFormat(file.path, file.bytes);
  if (!format) {
    return InvalidArgument("UNKNOWN_FORMAT", "the file is not %s, nor a zip with one in it",
                           kModelFormatNames);
  }
  if (format == ModelFormat::kGltf) return ImportGltf(bundle);

  const Reader reader = ReaderOf(*format);
  absl::StatusOr<Asset> asset = reader.read(bundle);
  if (!asset.ok()) return Within(reader.name, asset.status());
  if (asset->nodes.empty()) asset->nodes.push_back({.name = "empty"});
  if (asset->meshes.empty()) {
    AddVisibleBones(*asset);
    if (format != ModelFormat::kBvh && !asset->meshes.empty()) {
      asset->warnings.emplace_back("the file has no meshes, so its bones are shown");
    }
  }
  return asset;
}

void WarnIfNothingShows(Asset& asset) {
  bool has_geometry = false;
  for (int node = 0; node < std::ssize(asset.nodes); ++node) {
    const int mesh = asset.nodes[node].mesh;
    const auto is_empty = [](const Primitive& primitive) { return primitive.indices.empty(); };
    if (mesh == kNone || std::ranges::all_of(asset.meshes[mesh].primitives, is_empty)) continue;
    has_geometry = true;
    bool shows = !asset.nodes[node].hidden;
    ForEachAncestor(asset.nodes, node,
                    [&](int above) { return shows = shows && !asset.nodes[above].hidden; });
    if (shows) return;
  }
  const char* const cause = has_geometry ? "all of its meshes are hidden"
                            : asset.clips.empty()
                                ? "it has no triangles, lines or points"
                                : "it has only clips, which addClips gives to a model";
  asset.warnings.insert(asset.warnings.begin(),
                        absl::StrCat("the file has nothing to draw: ", cause));
}

absl::Status AddClipFile(ImportRequest::ClipFile file, const BundleLimits& limits,
                         ClipTransfer& transfer, Asset& model) {
  ORRERY_ASSIGN_OR_RETURN(const Asset source,
                          ReadAsset(file.filename, std::move(file.bytes), limits));
  return AddClips(source, file, transfer, model);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> ImportModel(ImportRequest request,
                                                         const BundleLimits& limits) {
  ORRERY_ASSIGN_OR_RETURN(Asset asset,
                          ReadAsset(request.filename, std::move(request.bytes), limits));
  WarnIfNothingShows(asset);
  ClipTransfer transfer(asset);
  for (ImportRequest::ClipFile& file : request.clip_files) {
    const std::string context = "clip file " + Quoted(file.filename);
    ORRERY_RETURN_IF_ERROR(Within(context, AddClipFile(std::move(file), limits, transfer, asset)));
  }
  for (size_t i = 0; i < request.markers.size(); ++i) {
    ORRERY_RETURN_IF_ERROR(
        Within(absl::StrCat("markers[", i, "]"), AddMarker(request.markers[i], asset)));
  }
  // Linear is what a request says when it says nothing, and a file may know better.
  if (request.skinning != Skinning::kLinear) asset.skinning = request.skinning;
  AddLevelsOfDetail(asset);
  return CompileModel(std::move(asset));
}

absl::StatusOr<std::shared_ptr<const Model>> ImportModelFile(const std::filesystem::path& path) {
  ORRERY_ASSIGN_OR_RETURN(GatheredModel file, GatherModel(path));
  return ImportModel({.filename = std::move(file.filename), .bytes = std::move(file.bytes)});
}

}  // namespace orrery::assets
