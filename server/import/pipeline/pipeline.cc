#include "server/import/pipeline/pipeline.h"

#include <absl/strings/str_cat.h>

#include "proto/gather/format.h"
#include "proto/gather/gather.h"
#include "server/import/gltf/gltf.h"
#include "server/import/lod/lod.h"
#include "server/import/pipeline/clips.h"
#include "sim/base/error.h"
#include "sim/model/compile.h"

namespace orrery::server {
namespace {

absl::StatusOr<Asset> ReadAsset(std::string_view filename, std::string bytes,
                                const BundleLimits& limits) {
  ORRERY_ASSIGN_OR_RETURN(const Bundle bundle, Bundle::Open(filename, std::move(bytes), limits));
  const Bundle::File& file = bundle.main();
  if (file.bytes.empty()) return InvalidArgument("BAD_MODEL", "the file is empty");
  if (file.bytes.starts_with("version https://git-lfs")) {
    return InvalidArgument("BAD_MODEL", "the file is a Git LFS pointer; run `git lfs pull`");
  }

  const std::optional<ModelFormat> format = DetectFormat(file.path, file.bytes);
  if (format != ModelFormat::kGltf) {
    return InvalidArgument("UNKNOWN_FORMAT", "the file is not %s, nor a zip with one in it",
                           kModelFormatNames);
  }
  return ImportGltf(bundle);
}

absl::Status AddClipFile(ImportRequest::ClipFile file, const BundleLimits& limits, Asset& model) {
  ORRERY_ASSIGN_OR_RETURN(Asset source, ReadAsset(file.filename, std::move(file.bytes), limits));
  return AddClips(std::move(source), file, model);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> ImportModel(ImportRequest request,
                                                         const BundleLimits& limits) {
  ORRERY_ASSIGN_OR_RETURN(Asset asset,
                          ReadAsset(request.filename, std::move(request.bytes), limits));
  for (ImportRequest::ClipFile& file : request.clip_files) {
    const std::string context = "clip file " + Quoted(file.filename);
    ORRERY_RETURN_IF_ERROR(Within(context, AddClipFile(std::move(file), limits, asset)));
  }
  for (size_t i = 0; i < request.markers.size(); ++i) {
    ORRERY_RETURN_IF_ERROR(
        Within(absl::StrCat("markers[", i, "]"), AddMarker(request.markers[i], asset)));
  }
  asset.skinning = request.skinning;
  AddLevelsOfDetail(asset);
  return CompileModel(std::move(asset));
}

absl::StatusOr<std::shared_ptr<const Model>> ImportModelFile(const std::filesystem::path& path) {
  ORRERY_ASSIGN_OR_RETURN(GatheredModel file, GatherModel(path));
  return ImportModel({.filename = std::move(file.filename), .bytes = std::move(file.bytes)});
}

}  // namespace orrery::server
