#include "server/grpc/models/messages.h"

#include <utility>

#include "server/host/models/summary.h"
#include "sim/base/error.h"
#include "sim/base/names.h"

namespace orrery::server {
namespace {

constexpr size_t kMaxFilenameBytes = 1024;
constexpr int kMaxMarkers = 4096;

}  // namespace

void Describe(const ModelLibrary::Entry& entry, v1::ModelInfo& info) {
  info.ParseFromString(*entry.summary);
  // The summary may have been stored by an Orrery that did not measure the clips' motion.
  DescribeClips(entry.model->rig(), info);
  const Skeleton& skeleton = entry.model->rig().skeleton;
  for (int i = 0; i < skeleton.size(); ++i) {
    v1::ModelInfo::Node& node = *info.add_nodes();
    node.set_name(skeleton.names[i]);
    if (skeleton.parents[i] != kNone) node.set_parent(skeleton.parents[i]);
    if (skeleton.source_indices[i]) node.set_source_index(*skeleton.source_indices[i]);
    const MorphRange morphs = skeleton.morph_ranges[i];
    for (int target = morphs.first; target < morphs.first + morphs.count; ++target) {
      node.add_morph_targets(skeleton.morph_names[target]);
    }
  }
}

absl::Status CheckHeader(const v1::UploadModelHeader& header) {
  ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("name", header.name()));
  if (header.filename().size() > kMaxFilenameBytes) {
    return InvalidArgument("INVALID_UPLOAD", "filename: it is over %d bytes long",
                           kMaxFilenameBytes);
  }
  if (header.markers_size() > kMaxMarkers) {
    return InvalidArgument("INVALID_UPLOAD", "markers: there are %d, and %d is the most",
                           header.markers_size(), kMaxMarkers);
  }
  if (!v1::SkinningMethod_IsValid(header.skinning())) {
    return InvalidArgument("INVALID_UPLOAD", "skinning: %d is not a method", header.skinning());
  }
  if (header.add_clips() && header.skinning() != v1::SKINNING_METHOD_UNSPECIFIED) {
    return InvalidArgument("INVALID_UPLOAD",
                           "skinning: it is set with the model's own file, not with addClips");
  }
  if (!header.add_clips() && !header.clip_name().empty()) {
    return InvalidArgument("INVALID_UPLOAD", "clipName: it names an added clip, so set addClips");
  }
  return absl::OkStatus();
}

absl::StatusOr<ModelLibrary::Entry> ApplyUpload(ModelLibrary& library,
                                                const v1::UploadModelHeader& header,
                                                std::string bytes, const std::stop_token& stop) {
  ModelLibrary::Markers markers;
  for (const v1::UploadModelHeader::Marker& marker : header.markers()) {
    markers.push_back({marker.clip(), marker.name(), marker.time()});
  }
  if (header.add_clips()) {
    return library.AddClips(
        header.name(), {header.filename(), std::move(bytes), header.clip_name()}, markers, stop);
  }
  const bool dual = header.skinning() == v1::SKINNING_METHOD_DUAL_QUATERNION;
  return library.Put(header.name(),
                     {.filename = header.filename(),
                      .bytes = std::move(bytes),
                      .skinning = dual ? Skinning::kDualQuaternion : Skinning::kLinear,
                      .markers = std::move(markers)},
                     stop);
}

}  // namespace orrery::server
