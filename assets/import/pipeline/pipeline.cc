#include "assets/import/pipeline/pipeline.h"

#include <absl/strings/str_cat.h>

#include "assets/bundle/format.h"
#include "assets/bundle/gather.h"
#include "assets/import/assimp/assimp.h"
#include "assets/import/bvh/bvh.h"
#include "assets/import/convert/bones.h"
#include "assets/import/fbx/fbx.h"
#include "assets/import/gltf/gltf.h"
#include "assets/import/pipeline/clips.h"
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
  if (asset->meshes.empty()) {
    AddVisibleBones(*asset);
    if (format != ModelFormat::kBvh && !asset->meshes.empty()) {
      asset->warnings.emplace_back("the file has no meshes, so its bones are shown");
    }
  }
  return asset;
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
