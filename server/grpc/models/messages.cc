#include "server/grpc/models/messages.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "assets/retarget/humanoid/humanoid.h"
#include "server/host/models/summary.h"
#include "sim/base/error.h"
#include "sim/base/names.h"

namespace orrery::server {
namespace {

constexpr size_t kMaxFilenameBytes = 1024;
constexpr int kMaxMarkers = 4096;
constexpr int kMaxJointMapEntries = 1024;
constexpr size_t kMaxJointNameBytes = 1024;

absl::Status CheckJointMap(const v1::UploadModelHeader& header) {
  if (!header.add_clips() && !header.joint_map().empty()) {
    return InvalidArgument("INVALID_UPLOAD", "jointMap: it is for added clips, so set addClips");
  }
  if (header.joint_map_size() > kMaxJointMapEntries) {
    return InvalidArgument("INVALID_UPLOAD", "jointMap: it has %d entries, and %d is the most",
                           header.joint_map_size(), kMaxJointMapEntries);
  }
  for (const auto& [key, value] : header.joint_map()) {
    if (std::max(key.size(), value.size()) <= kMaxJointNameBytes) continue;
    return InvalidArgument("INVALID_UPLOAD", "jointMap: a name is over %d bytes long",
                           kMaxJointNameBytes);
  }
  return absl::OkStatus();
}

void DescribeRoles(const Model& model, v1::ModelInfo& info) {
  namespace retarget = assets::retarget;
  for (const Part& part : model.parts) info.mutable_nodes(part.node)->set_mesh(true);
  for (const int node : model.hidden_nodes) info.mutable_nodes(node)->set_hidden(true);
  for (const Skin& skin : model.skins) {
    for (const int joint : skin.joints) info.mutable_nodes(joint)->set_joint(true);
  }
  const std::optional<retarget::Humanoid> humanoid = retarget::FindHumanoid(model);
  for (int role = 0; humanoid && role < retarget::kRoleCount; ++role) {
    if (humanoid->roles[role] == kNone) continue;
    // It may move no skin, as a rigid figure's joints and the ends of a bare skeleton do not.
    info.mutable_nodes(humanoid->roles[role])->set_joint(true);
    info.mutable_nodes(humanoid->roles[role])->set_humanoid_role(retarget::RoleName(role));
  }
}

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
  DescribeRoles(*entry.model->model, info);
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
  return CheckJointMap(header);
}

absl::StatusOr<ModelLibrary::Entry> ApplyUpload(ModelLibrary& library,
                                                const v1::UploadModelHeader& header,
                                                std::string bytes, const std::stop_token& stop) {
  ModelLibrary::Markers markers;
  for (const v1::UploadModelHeader::Marker& marker : header.markers()) {
    markers.push_back({marker.clip(), marker.name(), marker.time()});
  }
  if (header.add_clips()) {
    const auto& joint_map = header.joint_map();
    return library.AddClips(header.name(),
                            {.filename = header.filename(),
                             .bytes = std::move(bytes),
                             .name = header.clip_name(),
                             .joint_map = {joint_map.begin(), joint_map.end()}},
                            markers, stop);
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
