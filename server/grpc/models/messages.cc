#include "server/grpc/models/messages.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"
#include "sim/base/names.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

constexpr size_t kMaxFilenameBytes = 1024;
constexpr int kMaxMarkers = 4096;

uint32_t CountTriangles(const Model& model) {
  uint64_t count = 0;
  for (const Part& part : model.parts) {
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      if (primitive.topology == Topology::kTriangles) count += primitive.indices.size() / 3;
    }
  }
  return std::min<uint64_t>(count, std::numeric_limits<uint32_t>::max());
}

void AddClip(const Clip& clip, v1::ModelInfo& info) {
  v1::ModelInfo::Clip& out = *info.add_clips();
  out.set_name(clip.name);
  out.set_duration(clip.duration);
  for (const Marker& marker : clip.markers) {
    v1::ModelInfo::Marker& added = *out.add_markers();
    added.set_name(marker.name);
    added.set_time(marker.time);
  }
}

template <typename File>
void AddSource(const File& file, v1::ModelInfo& info) {
  v1::ModelInfo::Source& out = *info.add_sources();
  out.set_filename(ValidUtf8(file.filename));
  out.set_size_bytes(file.bytes.size());
}

}  // namespace

void Summarize(const ModelLibrary::Entry& entry, v1::ModelInfo& info) {
  const Model& model = *entry.model->model;
  info.set_name(entry.model->name);
  info.set_revision(entry.model->revision);
  info.set_hash(entry.model->hash);
  for (const Clip& clip : model.rig.clips) AddClip(clip, info);
  for (const std::string& warning : model.warnings) info.add_warnings(warning);
  info.set_node_count(model.rig.skeleton.size());
  info.set_triangles(CountTriangles(model));
  info.set_size_bytes(entry.compiled_bytes);
  wire::ToProto(model.rig.box, info.mutable_bounds());
  wire::ToProto(model.rig.sphere, info.mutable_bounding_sphere());
  info.set_skinning(model.skinning == Skinning::kLinear ? v1::SKINNING_METHOD_LINEAR
                                                        : v1::SKINNING_METHOD_DUAL_QUATERNION);
  info.set_builtin(entry.source == nullptr);
  if (entry.source == nullptr) return;
  AddSource(*entry.source, info);
  for (const ImportRequest::ClipFile& file : entry.source->clip_files) AddSource(file, info);
}

void Describe(const ModelLibrary::Entry& entry, v1::ModelInfo& info) {
  Summarize(entry, info);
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
    return library.AddClips(header.name(),
                            {header.filename(), std::move(bytes), header.clip_name()},
                            std::move(markers), stop);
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
