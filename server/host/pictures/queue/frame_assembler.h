#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <stop_token>

#include "orrery/v1/render.pb.h"
#include "render/encode/encode.h"
#include "render/encode/sheet.h"
#include "render/encode/video/clip.h"
#include "render/encode/webp.h"
#include "render/gl/renderer.h"
#include "server/host/pictures/frames/frame_content.h"
#include "server/host/pictures/spec/file_spec.h"

namespace orrery::server {

// Draws the frames of one picture, and encodes them as its file. This is the work that a render
// worker takes over.
class FrameAssembler {
 public:
  explicit FrameAssembler(const FileSpec& file);

  // Poses and draws the next frame. The result has that frame's counts, and after the last frame
  // the file and its size too.
  absl::StatusOr<v1::Picture> Add(FrameContent& content, render::Renderer& renderer,
                                  const std::stop_token& stop);

 private:
  absl::StatusOr<v1::Picture> AddToClip(render::Frame frame, v1::Picture picture);
  absl::Status Finish(const render::Frame& last, v1::Picture& picture);

  FileSpec file_;
  int added_ = 0;
  std::optional<render::ContactSheet> sheet_;
  std::optional<render::WebpAnimation> animation_;
  std::unique_ptr<render::VideoClip> clip_;
};

// A picture with only the frame's counts.
v1::Picture CountsOf(const render::Frame& frame);

}  // namespace orrery::server
