#include "server/host/pictures/print.h"

#include "sim/base/error.h"

namespace orrery::server {

Print::Print(const Form& form) : form_(form) {
  if (form.frame_seconds) {
    animation_.emplace(*form.frame_seconds, form.image_quality);
  } else if (form.frames > 1) {
    sheet_.emplace(form.frames, form.columns);
  }
}

absl::StatusOr<v1::Picture> Print::Add(Scene& scene, render::Renderer& renderer,
                                       const std::stop_token& stop) {
  scene.PoseActors();
  ORRERY_ASSIGN_OR_RETURN(const render::Frame frame, renderer.Draw(scene.list));
  if (stop.stop_requested()) return absl::CancelledError();
  if (sheet_) sheet_->Add(frame);
  if (animation_) ORRERY_RETURN_IF_ERROR(animation_->Add(frame));

  v1::Picture picture;
  picture.set_triangles(frame.triangles);
  picture.set_instances_drawn(frame.instances_drawn);
  picture.set_instances_over_budget(frame.instances_over_budget);
  if (++added_ == form_.frames) ORRERY_RETURN_IF_ERROR(Finish(frame, picture));
  return picture;
}

absl::Status Print::Finish(const render::Frame& last, v1::Picture& picture) {
  const render::Frame& image = sheet_ ? sheet_->image() : last;
  ORRERY_ASSIGN_OR_RETURN(
      *picture.mutable_data(),
      animation_ ? animation_->Finish() : render::Encode(image, form_.format, form_.image_quality));
  picture.set_width(image.width);
  picture.set_height(image.height);
  return absl::OkStatus();
}

}  // namespace orrery::server
