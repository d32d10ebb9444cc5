#include "render/encode/video/clip.h"

#include <algorithm>
#include <utility>

#include "sim/base/error.h"

namespace orrery::render {

absl::Status VideoClip::Add(Frame frame) {
  ORRERY_RETURN_IF_ERROR(AwaitEncoding());
  encoding_ =
      std::async(std::launch::async, [this, frame = std::move(frame)] { return Encode(frame); });
  return absl::OkStatus();
}

absl::StatusOr<std::string> VideoClip::Finish() {
  ORRERY_RETURN_IF_ERROR(AwaitEncoding());
  return file_.Finish();
}

absl::Status VideoClip::Encode(const Frame& frame) {
  if (!encoder_) {
    ORRERY_ASSIGN_OR_RETURN(encoder_, H264Encoder::Create(settings_));
  }
  const int key_interval =
      static_cast<int>(std::clamp(kKeyFrameSeconds / settings_.frame_seconds + 0.5, 1.0, 1e6));
  encoder_->SetPicture(frame);
  ORRERY_ASSIGN_OR_RETURN(const AccessUnit unit, encoder_->Encode(frames_++ % key_interval == 0));
  if (unit.key_frame) codec_ = unit.codec;
  file_.Add(unit.bytes, unit.key_frame);
  return absl::OkStatus();
}

absl::Status VideoClip::AwaitEncoding() {
  return encoding_.valid() ? encoding_.get() : absl::OkStatus();
}

}  // namespace orrery::render
