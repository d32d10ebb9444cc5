#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <stop_token>

#include "orrery/v1/render.pb.h"
#include "render/encode/encode.h"
#include "render/encode/sheet.h"
#include "render/encode/webp.h"
#include "render/gl/renderer.h"
#include "server/host/pictures/scene.h"

namespace orrery::server {

// The file of one picture, made from its scenes. This is the work that a render worker takes over.
class Print {
 public:
  // What its frames have in common, and how they are put together.
  struct Form {
    int64_t rows() const { return (int64_t{frames} + columns - 1) / columns; }
    int64_t pixels() const { return (frame_seconds ? frames : rows() * columns) * width * height; }

    int width = 0;  // Of one frame.
    int height = 0;
    render::Output output = render::Output::kColor;
    int frames = 1;
    int columns = 1;                      // Of a contact sheet.
    std::optional<double> frame_seconds;  // Of an animation.
    render::Format format = render::Format::kPng;
    int image_quality = render::kDefaultImageQuality;
  };

  explicit Print(const Form& form);

  // Poses and draws the next frame. The result has that frame's counts, and after the last frame
  // the file and its size too.
  absl::StatusOr<v1::Picture> Add(Scene& scene, render::Renderer& renderer,
                                  const std::stop_token& stop);

 private:
  absl::Status Finish(const render::Frame& last, v1::Picture& picture);

  Form form_;
  int added_ = 0;
  std::optional<render::ContactSheet> sheet_;
  std::optional<render::WebpAnimation> animation_;
};

}  // namespace orrery::server
