#include "server/host/models/model_source.h"

#include "orrery/stored/stored.pb.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

using StoredFile = stored::ModelSource::File;

template <typename File>
void WriteFile(const File& file, const ModelSource::Markers& markers, StoredFile& out) {
  out.set_filename(file.filename);
  out.set_data(file.bytes);
  for (const auto& [clip, name, time] : markers) {
    stored::ModelSource::Marker& marker = *out.add_markers();
    marker.set_clip(clip);
    marker.set_name(name);
    marker.set_time(time);
  }
}

template <typename File>
void ReadFile(StoredFile& stored, File& file, ModelSource::Markers& markers) {
  file.filename = stored.filename();
  file.bytes = std::move(*stored.mutable_data());
  for (const auto& marker : stored.markers()) {
    markers.push_back({marker.clip(), marker.name(), marker.time()});
  }
}

}  // namespace

absl::StatusOr<ModelSource> ModelSource::Parse(std::string_view bytes) {
  stored::ModelSource message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("STORE_DAMAGED", "the model's source cannot be read");
  }
  ModelSource source;
  ReadFile(*message.mutable_model(), source.request, source.markers_by_file.emplace_back());
  for (StoredFile& clips : *message.mutable_clips()) {
    assets::ImportRequest::ClipFile& file = source.request.clip_files.emplace_back();
    ReadFile(clips, file, source.markers_by_file.emplace_back());
    file.name = clips.clip_name();
    file.joint_map.insert(clips.joint_map().begin(), clips.joint_map().end());
  }
  if (message.dual_quaternion_skinning()) source.request.skinning = Skinning::kDualQuaternion;
  source.GatherMarkers();
  return source;
}

std::string ModelSource::Serialize() const {
  stored::ModelSource message;
  WriteFile(request, markers_by_file.front(), *message.mutable_model());
  for (size_t i = 0; i < request.clip_files.size(); ++i) {
    StoredFile& clips = *message.add_clips();
    WriteFile(request.clip_files[i], markers_by_file[1 + i], clips);
    clips.set_clip_name(request.clip_files[i].name);
    const auto& joint_map = request.clip_files[i].joint_map;
    clips.mutable_joint_map()->insert(joint_map.begin(), joint_map.end());
  }
  message.set_dual_quaternion_skinning(request.skinning == Skinning::kDualQuaternion);
  return message.SerializeAsString();
}

void ModelSource::GatherMarkers() {
  request.markers.clear();
  for (const Markers& some : markers_by_file) {
    request.markers.insert(request.markers.end(), some.begin(), some.end());
  }
}

}  // namespace orrery::server
