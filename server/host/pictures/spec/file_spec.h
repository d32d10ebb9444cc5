#pragma once

#include <cstdint>
#include <optional>

#include "render/encode/encode.h"
#include "render/frame/draw_list.h"

namespace orrery::server {

// The file that a picture becomes: what its frames have in common, and how they are put together.
// Render workers get its members by position, so add new ones at the end.
struct FileSpec {
  bool operator==(const FileSpec&) const = default;

  bool animated() const { return frame_seconds.has_value(); }
  bool video() const { return render::IsVideo(format); }
  double aspect() const { return static_cast<double>(width) / height; }
  int64_t rows() const { return (int64_t{frames} + columns - 1) / columns; }
  int64_t pixels() const { return (animated() ? frames : rows() * columns) * width * height; }
  // Of its pixels in a NumPy array.
  int64_t NpyBytes() const {
    using enum render::Output;
    return pixels() * (output == kNormals ? 12 : output == kIds ? 8 : 4);
  }

  int width = 0;  // Of one frame.
  int height = 0;
  render::Output output = render::Output::kColor;
  int frames = 1;
  int columns = 1;                      // Of a contact sheet.
  std::optional<double> frame_seconds;  // Of an animation or a video.
  render::Format format = render::Format::kPng;
  int image_quality = render::kDefaultImageQuality;
  int bitrate = 0;  // Of video, in bits a second.
};

}  // namespace orrery::server
