#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "render/gl/renderer.h"

namespace orrery::server {

class RenderWorkers;

struct PictureLimits {
  int max_side = 4096;  // --max-picture-side: pixels across or down one frame.
  // --max-picture-pixels: in all the frames of a contact sheet or an animation together.
  int64_t max_pixels = int64_t{1} << 25;
  int max_frames = 240;                      // --max-picture-frames
  int64_t max_triangle_budget = 50'000'000;  // --max-triangle-budget
  double max_fps = 60;                       // --max-fps: of a stream.
  // --max-picture-instances: the most entities copied from a world for one frame. Past it, the
  // smallest on screen are left out.
  int max_instances = 50'000;
};

struct RenderQueueOptions {
  using MakeRenderer = std::function<absl::StatusOr<std::unique_ptr<render::Renderer>>(
      const render::Renderer::Options&)>;

  // Its cache's bytes are shared out among the threads.
  render::Renderer::Options renderer;
  int threads = 2;       // --render-threads: with two, one encodes while the other draws.
  int max_waiting = 64;  // --max-render-queue
  // --render-stuck-seconds: a thread that spends this long on one frame counts as stuck.
  std::chrono::duration<double> stuck_after{30};
  // --render-nice: how far below the tick's the priority of drawing is, from 0 to 19.
  int niceness = 10;
  MakeRenderer make_renderer = render::Renderer::Create;
  // With these, no renderer starts here, and there are as many threads as keep them busy.
  std::shared_ptr<RenderWorkers> workers;
};

struct PictureOptions {
  PictureLimits limits;
  RenderQueueOptions queue;
  int64_t max_cache_bytes = int64_t{128} << 20;  // --max-picture-cache-bytes
  int max_viewers = 256;                         // --max-stream-viewers: of all streams together.
  int max_streams = 16;                          // --max-streams: different ones at once.
};

}  // namespace orrery::server
