#include "server/host/models/summary.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "orrery/v1/model.pb.h"
#include "proto/wire/geometry/geometry.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

uint32_t CountTriangles(const Model& model) {
  uint64_t count = 0;
  for (const Part& part : model.parts) {
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      if (primitive.topology == Topology::kTriangles) count += primitive.indices.size() / 3;
    }
  }
  return std::min<uint64_t>(count, std::numeric_limits<uint32_t>::max());
}

void AddClip(const Clip& clip, const Skeleton& skeleton, v1::ModelInfo& info) {
  v1::ModelInfo::Clip& out = *info.add_clips();
  out.set_name(clip.name);
  out.set_duration(clip.duration);
  for (const Marker& marker : clip.markers) {
    v1::ModelInfo::Marker& added = *out.add_markers();
    added.set_name(marker.name);
    added.set_time(marker.time);
  }
  const ClipMotion& motion = clip.motion;
  out.set_travels(motion.travels());
  if (motion.travels()) out.set_root_node(skeleton.names[motion.root]);
  out.set_speed(motion.speed());
  if (motion.speed() > 0) wire::ToProto(motion.velocity, out.mutable_velocity());
  out.set_strides(motion.strides);
  out.set_stance_phase(motion.stance_phase);
}

template <typename File>
void AddSource(const File& file, v1::ModelInfo& info) {
  v1::ModelInfo::Source& out = *info.add_sources();
  out.set_filename(ValidUtf8(file.filename));
  out.set_size_bytes(file.bytes.size());
}

}  // namespace

void DescribeClips(const Rig& rig, v1::ModelInfo& info) {
  info.clear_clips();
  for (const Clip& clip : rig.clips) AddClip(clip, rig.skeleton, info);
}

std::string Summarize(const NamedModel& named, size_t compiled_bytes,
                      const assets::ImportRequest* source) {
  v1::ModelInfo info;
  const Model& model = *named.model;
  info.set_name(named.name);
  info.set_revision(named.revision);
  info.set_hash(named.hash);
  DescribeClips(model.rig, info);
  for (const std::string& warning : model.warnings) info.add_warnings(warning);
  for (const std::string& variant : model.variants) info.add_variants(variant);
  info.set_node_count(model.rig.skeleton.size());
  info.set_triangles(CountTriangles(model));
  info.set_size_bytes(compiled_bytes);
  wire::ToProto(model.rig.box, info.mutable_bounds());
  wire::ToProto(model.rig.sphere, info.mutable_bounding_sphere());
  info.set_skinning(model.skinning == Skinning::kLinear ? v1::SKINNING_METHOD_LINEAR
                                                        : v1::SKINNING_METHOD_DUAL_QUATERNION);
  info.set_builtin(source == nullptr);
  if (source != nullptr) {
    AddSource(*source, info);
    for (const assets::ImportRequest::ClipFile& file : source->clip_files) AddSource(file, info);
  }
  return info.SerializeAsString();
}

}  // namespace orrery::server
