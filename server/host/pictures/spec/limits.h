#pragma once

#include <cstdint>

namespace orrery::server {

struct PictureLimits {
  int max_side = 4096;  // --max-picture-side: pixels across or down one frame.
  // --max-picture-pixels: in all the frames of a contact sheet or an animation together.
  int64_t max_pixels = int64_t{1} << 25;
  int max_frames = 240;                      // --max-picture-frames
  int64_t max_triangle_budget = 50'000'000;  // --max-triangle-budget
  double max_fps = 60;                       // --max-fps: of a stream or a clip.
  // --max-picture-instances: the most entities copied from a world for one frame. Past it, the
  // smallest on screen are left out.
  int max_instances = 50'000;

  // An MP4 file keeps no frame whole, so these replace max_frames and max_pixels for it.
  int max_clip_frames = 3600;                   // --max-clip-frames
  int64_t max_clip_pixels = 4'000'000'000;      // --max-clip-pixels: in all its frames together.
  int64_t max_clip_bytes = int64_t{128} << 20;  // --max-clip-bytes
  int max_cameras = 16;                         // --max-capture-cameras
};

}  // namespace orrery::server
