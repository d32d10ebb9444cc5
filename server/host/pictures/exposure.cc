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
    : shot_(shot), scenes_(std::move(scenes)) {}

absl::StatusOr<std::optional<v1::Picture>> Exposure::operator()(const Easel& easel,
                                                                const std::stop_token& stop) {
  ORRERY_ASSIGN_OR_RETURN(Scene scene, scenes_->SceneOf(drawn_, stop));
  ORRERY_ASSIGN_OR_RETURN(std::optional<v1::Picture> frame, Draw(scene, easel, stop));
  if (!frame) {
    drawn_ = 0;
    return std::nullopt;
  }
  if (drawn_ == 0) Describe(scene, *frame);
  if (++drawn_ < shot_.frames) return std::nullopt;
  return Finish(*std::move(frame));
}

absl::StatusOr<std::optional<v1::Picture>> Exposure::Draw(Scene& scene, const Easel& easel,
                                                          const std::stop_token& stop) {
  if (easel.workers != nullptr) {
    if (!order_) order_ = easel.workers->Place(shot_.form());
    return order_->Add(scene, stop);
  }
  if (!print_) print_.emplace(shot_.form());
  return print_->Add(scene, *easel.renderer, stop);
}

void Exposure::Describe(const Scene& scene, const v1::Picture& frame) {
  picture_.Clear();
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
  picture_.set_triangles(frame.triangles());
  picture_.set_instances_drawn(frame.instances_drawn());
  picture_.set_instances_over_budget(frame.instances_over_budget() + scene.instances_left_out);
}

v1::Picture Exposure::Finish(v1::Picture last) {
  picture_.set_data(std::move(*last.mutable_data()));
  picture_.set_content_type(std::string(render::ContentTypeOf(shot_.format)));
  picture_.set_width(last.width());
  picture_.set_height(last.height());
  picture_.set_frames(shot_.frames);
  return std::move(picture_);
}

}  // namespace orrery::server
