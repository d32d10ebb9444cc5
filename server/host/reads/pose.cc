#include "server/host/reads/pose.h"

#include <utility>

#include "proto/wire/geometry/geometry.h"
#include "sim/anim/posing.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/model/deform.h"

namespace orrery::server {
namespace {

// Posing and writing more nodes than this is a heavy read, as is measuring any triangles.
constexpr int kMaxLightPoseNodes = 256;

void WritePoseNode(const Skeleton& skeleton, const Pose& pose, int node, const glm::dmat4& matrix,
                   v1::Pose::Node* out) {
  out->set_name(skeleton.names[node]);
  if (const std::optional<int> index = skeleton.source_indices[node]) out->set_source_index(*index);
  for (int column = 0; column < 4; ++column) {
    for (int row = 0; row < 4; ++row) out->add_matrix(matrix[column][row]);
  }
  const MorphRange morphs = skeleton.morph_ranges[node];
  for (int i = 0; i < morphs.count; ++i)
    out->add_morph_weights(pose.morph_weights[morphs.first + i]);
}

// All that GetPose needs of a world.
struct PoseInputs {
  ModelRef model;  // Null for a point.
  Controller controller;
  Transform transform;
  double time = 0;
  bool exact_bounds = false;
};

void WritePose(const PoseInputs& inputs, v1::Pose* out) {
  Box bounds;
  if (inputs.model) {
    const Rig& rig = inputs.model->rig();
    const Pose pose = PoseOf(rig, inputs.controller, inputs.time);
    const glm::dmat4 model_to_world = inputs.transform.ToMatrix();
    for (int node = 0; node < rig.skeleton.size(); ++node) {
      const glm::dmat4 matrix = model_to_world * glm::dmat4(pose.matrices[node]);
      WritePoseNode(rig.skeleton, pose, node, matrix, out->add_nodes());
      bounds.Include(matrix * rig.part_boxes[node]);
    }
    if (inputs.exact_bounds) bounds = TriangleBounds(*inputs.model->model, pose, model_to_world);
  }
  if (bounds.empty()) bounds.Include(inputs.transform.position);
  wire::ToProto(bounds, out->mutable_bounds());
  out->set_time(inputs.time);
}

}  // namespace

absl::StatusOr<PreparedRead> PreparePose(const Observer& observer,
                                         const v1::GetPoseRequest& request, v1::Pose* response) {
  ORRERY_RETURN_IF_ERROR(CheckRange("time", request.time()));
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, observer.Find(request.entity()));
  Observer at_time = observer;
  if (request.has_time()) at_time.SetTime(request.time());

  response->set_revision(observer.world().revision());
  response->set_extrapolated(request.has_time() && request.time() < observer.world().time());
  PoseInputs inputs{.model = observer.world().entity(slot).model,
                    .controller = at_time.ResolvedControllerOf(slot),
                    .transform = at_time.TransformOf(slot),
                    .time = at_time.time(),
                    .exact_bounds = request.exact_bounds()};
  const bool heavy = inputs.model && (inputs.exact_bounds ||
                                      inputs.model->rig().skeleton.size() > kMaxLightPoseNodes);
  return PreparedRead{heavy,
                      [inputs = std::move(inputs), response] { WritePose(inputs, response); }};
}

}  // namespace orrery::server
