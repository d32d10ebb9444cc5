#include "server/host/reads/pose.h"

#include "proto/wire/geometry/geometry.h"
#include "sim/anim/posing.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/model/deform.h"

namespace orrery::server {
namespace {

void Write(const Skeleton& skeleton, const Pose& pose, int node, const glm::dmat4& matrix,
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

}  // namespace

absl::StatusOr<PoseSubject> PoseSubject::Take(Observer observer,
                                              const v1::GetPoseRequest& request) {
  ORRERY_RETURN_IF_ERROR(CheckRange("time", request.time()));
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, observer.Find(request.entity()));
  if (request.has_time()) observer.SetTime(request.time());
  const World& world = observer.world();
  PoseSubject subject;
  subject.model_ = world.entity(slot).model;
  subject.controller_ = observer.ControllerOf(slot);
  subject.transform_ = observer.TransformOf(slot);
  subject.time_ = observer.time();
  subject.revision_ = world.revision();
  subject.exact_bounds_ = request.exact_bounds();
  return subject;
}

void PoseSubject::Answer(v1::Pose* out) const {
  Box bounds;
  if (model_) {
    const Rig& rig = model_->rig();
    const Pose pose = PoseOf(rig, controller_, time_);
    const glm::dmat4 placement = transform_.ToMatrix();
    for (int node = 0; node < rig.skeleton.size(); ++node) {
      const glm::dmat4 matrix = placement * glm::dmat4(pose.matrices[node]);
      Write(rig.skeleton, pose, node, matrix, out->add_nodes());
      bounds.Include(matrix * rig.part_boxes[node]);
    }
    if (exact_bounds_) bounds = TriangleBounds(*model_->model, pose, placement);
  }
  if (bounds.empty()) bounds.Include(transform_.position);
  wire::ToProto(bounds, out->mutable_bounds());
  out->set_time(time_);
  out->set_revision(revision_);
}

}  // namespace orrery::server
