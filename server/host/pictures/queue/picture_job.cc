#include "server/host/pictures/queue/picture_job.h"

#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

void ToProto(const glm::dmat4& matrix, google::protobuf::RepeatedField<double>* out) {
  for (int i = 0; i < 16; ++i) out->Add(matrix[i / 4][i % 4]);
}

}  // namespace

PictureJob::PictureJob(const PictureSpec& spec, std::shared_ptr<FrameSource> source,
                       FrameProgress progress)
    : spec_(spec), source_(std::move(source)), progress_(std::move(progress)) {}

absl::StatusOr<std::optional<v1::Picture>> PictureJob::operator()(const RenderBackend& backend,
                                                                  const std::stop_token& stop) {
  ORRERY_ASSIGN_OR_RETURN(FrameContent content, source_->ContentOf(drawn_, stop));
  ORRERY_RETURN_IF_ERROR(panoramas_.Complete(content, *backend.environments));
  ORRERY_ASSIGN_OR_RETURN(std::optional<v1::Picture> frame, Draw(content, backend, stop));
  if (!frame) {
    drawn_ = 0;
    return std::nullopt;
  }
  if (drawn_ == 0) picture_ = DescribeFrame(content, *frame);
  ++drawn_;
  if (progress_) progress_(drawn_, spec_.file.frames);
  if (drawn_ < spec_.file.frames) return std::nullopt;
  return Finish(*std::move(frame));
}

absl::StatusOr<std::optional<v1::Picture>> PictureJob::Draw(FrameContent& content,
                                                            const RenderBackend& backend,
                                                            const std::stop_token& stop) {
  if (backend.workers != nullptr) {
    if (!remote_) remote_ = backend.workers->StartJob(spec_.file);
    return remote_->Add(content, stop);
  }
  if (!assembler_) assembler_.emplace(spec_.file);
  return assembler_->Add(content, *backend.renderer, stop);
}

v1::Picture DescribeFrame(const FrameContent& content, const v1::Picture& drawn) {
  v1::Picture picture;
  const render::Camera& camera = content.list.camera;
  v1::Camera& out = *picture.mutable_camera();
  wire::ToProto(camera.eye, out.mutable_eye());
  ToProto(camera.ViewMatrix(), out.mutable_view_matrix());
  ToProto(camera.ProjectionMatrix(content.list.aspect()), out.mutable_projection_matrix());
  out.set_near(camera.near);
  out.set_far(camera.far);

  picture.set_time(content.time);
  picture.set_tick(content.tick);
  picture.set_revision(content.revision);
  picture.set_extrapolated(content.extrapolated);
  picture.set_triangles(drawn.triangles());
  picture.set_instances_drawn(drawn.instances_drawn());
  picture.set_instances_over_budget(drawn.instances_over_budget() + content.instances_left_out);
  return picture;
}

v1::Picture PictureJob::Finish(v1::Picture last) {
  picture_.set_data(std::move(*last.mutable_data()));
  picture_.set_content_type(std::string(render::ContentTypeOf(spec_.file.format)));
  picture_.set_width(last.width());
  picture_.set_height(last.height());
  picture_.set_frames(spec_.file.frames);
  picture_.set_allocated_annotations(last.release_annotations());
  if (!panoramas_.warning().empty()) picture_.add_warnings(panoramas_.warning());
  picture_.set_codec(last.codec());
  if (spec_.file.video()) picture_.set_duration_seconds(spec_.file.frames / *spec_.fps);
  return std::move(picture_);
}

}  // namespace orrery::server
