#include "server/host/pictures/queue/annotated_frame.h"

#include <array>

#include "proto/wire/geometry/geometry.h"
#include "render/annotate/annotate.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// In the order of render::Keypoint::Visibility.
constexpr std::array kVisibilities = {
    v1::Keypoint::VISIBILITY_VISIBLE, v1::Keypoint::VISIBILITY_SELF_OCCLUDED,
    v1::Keypoint::VISIBILITY_OCCLUDED, v1::Keypoint::VISIBILITY_OFF_BODY,
    v1::Keypoint::VISIBILITY_OUT_OF_VIEW};

void WritePixelBox(const glm::dvec2& min, const glm::dvec2& max, v1::PixelBox* out) {
  out->set_x(min.x);
  out->set_y(min.y);
  out->set_width(max.x - min.x);
  out->set_height(max.y - min.y);
}

void WriteKeypoint(const render::Keypoint& joint, const Skeleton& skeleton, v1::Keypoint* out) {
  out->set_name(skeleton.names[joint.node]);
  out->set_parent(joint.parent);
  wire::ToProto(joint.position, out->mutable_position());
  out->set_x(joint.pixel.x);
  out->set_y(joint.pixel.y);
  out->set_depth(joint.depth);
  out->set_visibility(kVisibilities[static_cast<size_t>(joint.visibility)]);
}

void WriteAnnotation(const render::Annotation& annotation, const render::Instance& instance,
                     v1::Annotation* out) {
  out->set_id(instance.id);
  out->set_pixels(annotation.pixels);
  WritePixelBox(annotation.box.min, annotation.box.max, out->mutable_box());
  if (const auto& box = annotation.full_box) {
    WritePixelBox(box->min, box->max, out->mutable_full_box());
  }
  wire::ToProto(annotation.box_3d.position, out->mutable_box_3d()->mutable_center());
  wire::ToProto(annotation.box_3d.scale, out->mutable_box_3d()->mutable_size());
  wire::ToProto(annotation.box_3d.rotation, out->mutable_box_3d()->mutable_rotation());
  out->set_truncation(annotation.truncation);
  out->set_occlusion(annotation.occlusion);
  out->set_visible_share((1 - annotation.truncation) * (1 - annotation.occlusion));
  for (const render::Keypoint& joint : annotation.joints) {
    WriteKeypoint(joint, instance.model->rig.skeleton, out->add_joints());
  }
}

}  // namespace

absl::StatusOr<v1::Picture> AnnotateFrame(const FrameContent& content, render::Renderer& renderer,
                                          const std::stop_token& stop) {
  const auto draw = [&](const render::DrawList& list) -> absl::StatusOr<render::Frame> {
    if (stop.stop_requested()) return absl::CancelledError();
    return renderer.Draw(list);
  };
  ORRERY_ASSIGN_OR_RETURN(
      const render::Annotations annotations,
      render::Annotate(content.list, content.annotate->instances, content.annotate->joints, draw));
  v1::Picture picture;
  v1::Annotations& out = *picture.mutable_annotations();
  out.set_entities_left_out(annotations.left_out);
  for (const render::Annotation& annotation : annotations.instances) {
    WriteAnnotation(annotation, content.list.instances[annotation.instance], out.add_entities());
  }
  return picture;
}

}  // namespace orrery::server
