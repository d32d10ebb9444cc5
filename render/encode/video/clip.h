#pragma once

#include <absl/status/statusor.h>

#include <future>
#include <optional>
#include <string>

#include "render/encode/video/h264.h"
#include "render/encode/video/mp4.h"

namespace orrery::render {

// Makes an MP4 file of frames. Each is encoded on another thread, while the caller draws the next.
class VideoClip {
 public:
  explicit VideoClip(const VideoSettings& settings) : settings_(settings), file_(settings) {}
  VideoClip(const VideoClip&) = delete;
  VideoClip& operator=(const VideoClip&) = delete;

  // A colour frame of the video's size. An error may be that of the frame before.
  absl::Status Add(Frame frame);

  // After at least one frame.
  absl::StatusOr<std::string> Finish();
  // After Finish.
  const std::string& codec() const { return codec_; }

 private:
  absl::Status Encode(const Frame& frame);
  absl::Status AwaitEncoding();

  const VideoSettings settings_;
  std::optional<H264Encoder> encoder_;
  Mp4File file_;
  std::string codec_;
  int frames_ = 0;
  // It is the last member, so destruction waits for it before the others go.
  std::future<absl::Status> encoding_;
};

}  // namespace orrery::render
