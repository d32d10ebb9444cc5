#include "server/host/pictures/queue/frame_assembler.h"

#include "server/host/pictures/queue/annotated_frame.h"
#include "server/host/pictures/spec/video_spec.h"
#include "sim/base/error.h"

namespace orrery::server {

FrameAssembler::FrameAssembler(const FileSpec& file) : file_(file) {
  if (file.video()) {
    clip_ = std::make_unique<render::VideoClip>(VideoSettingsOf(file));
  } else if (file.frame_seconds) {
    animation_.emplace(*file.frame_seconds, file.image_quality);
  } else if (file.frames > 1) {
    sheet_.emplace(file.frames, file.columns);
  }
}

absl::StatusOr<v1::Picture> FrameAssembler::Add(FrameContent& content, render::Renderer& renderer,
                                                const std::stop_token& stop) {
  content.EvaluatePoses();
  if (content.annotate) return AnnotateFrame(content, renderer, stop);
  ORRERY_ASSIGN_OR_RETURN(render::Frame frame, renderer.Draw(content.list));
  if (stop.stop_requested()) return absl::CancelledError();
  if (sheet_) sheet_->Add(frame);
  if (animation_) ORRERY_RETURN_IF_ERROR(animation_->Add(frame));

  v1::Picture picture = CountsOf(frame);
  if (clip_) return AddToClip(std::move(frame), std::move(picture));
  if (++added_ == file_.frames) ORRERY_RETURN_IF_ERROR(Finish(frame, picture));
  return picture;
}

absl::StatusOr<v1::Picture> FrameAssembler::AddToClip(render::Frame frame, v1::Picture picture) {
  ORRERY_RETURN_IF_ERROR(clip_->Add(std::move(frame)));
  if (++added_ < file_.frames) return picture;
  ORRERY_ASSIGN_OR_RETURN(*picture.mutable_data(), clip_->Finish());
  picture.set_width(file_.width);
  picture.set_height(file_.height);
  picture.set_codec(clip_->codec());
  return picture;
}

absl::Status FrameAssembler::Finish(const render::Frame& last, v1::Picture& picture) {
  const render::Frame& image = sheet_ ? sheet_->image() : last;
  ORRERY_ASSIGN_OR_RETURN(
      *picture.mutable_data(),
      animation_ ? animation_->Finish() : render::Encode(image, file_.format, file_.image_quality));
  picture.set_width(image.width);
  picture.set_height(image.height);
  return absl::OkStatus();
}

v1::Picture CountsOf(const render::Frame& frame) {
  v1::Picture picture;
  picture.set_triangles(frame.triangles);
  picture.set_instances_drawn(frame.instances_drawn);
  picture.set_instances_over_budget(frame.instances_over_budget);
  return picture;
}

}  // namespace orrery::server
