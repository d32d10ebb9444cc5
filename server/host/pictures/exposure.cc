#include "server/host/pictures/exposure.h"

#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

void ToProto(const glm::dmat4& matrix, google::protobuf::RepeatedField<double>* out) {
  for (int i = 0; i < 16; ++i) out->Add(matrix[i / 4][i % 4]);
}

}  // namespace

Exposure::Exposure(const Shot& shot, std::shared_ptr<SceneSource> scenes)
    : shot_(shot), scenes_(std::move(scenes)) {
  if (shot.animated) {
    animation_.emplace(1 / *shot.fps, shot.image_quality);
  } else if (shot.frames > 1) {
    sheet_.emplace(shot.frames, shot.columns);
  }
}

absl::StatusOr<std::optional<v1::Picture>> Exposure::operator()(render::Renderer& renderer,
                                                                const std::stop_token& stop) {
  ORRERY_ASSIGN_OR_RETURN(const Scene scene, scenes_->SceneOf(drawn_, stop));
  ORRERY_ASSIGN_OR_RETURN(const render::Frame frame, renderer.Draw(scene.list));
  if (stop.stop_requested()) return absl::CancelledError();
  if (drawn_ == 0) Describe(scene, frame);
  if (sheet_) sheet_->Add(frame);
  if (animation_) ORRERY_RETURN_IF_ERROR(animation_->Add(frame));
  if (++drawn_ < shot_.frames) return std::nullopt;
  return Finish(frame);
}

void Exposure::Describe(const Scene& scene, const render::Frame& frame) {
  const render::Camera& camera = scene.list.camera;
  v1::Camera& out = *picture_.mutable_camera();
  wire::ToProto(camera.eye, out.mutable_eye());
  ToProto(camera.ViewMatrix(), out.mutable_view_matrix());
  ToProto(camera.ProjectionMatrix(shot_.aspect()), out.mutable_projection_matrix());
  out.set_near(camera.near);
  out.set_far(camera.far);

  picture_.set_time(scene.time);
  picture_.set_tick(scene.tick);
  picture_.set_revision(scene.revision);
  picture_.set_triangles(frame.triangles);
  picture_.set_instances_drawn(frame.instances_drawn);
  picture_.set_instances_over_budget(frame.instances_over_budget + scene.instances_left_out);
}

absl::StatusOr<v1::Picture> Exposure::Finish(const render::Frame& last) {
  const render::Frame& image = sheet_ ? sheet_->image() : last;
  ORRERY_ASSIGN_OR_RETURN(
      *picture_.mutable_data(),
      animation_ ? animation_->Finish() : render::Encode(image, shot_.format, shot_.image_quality));
  picture_.set_content_type(std::string(render::ContentTypeOf(shot_.format)));
  picture_.set_width(image.width);
  picture_.set_height(image.height);
  picture_.set_frames(shot_.frames);
  return std::move(picture_);
}

}  // namespace orrery::server
