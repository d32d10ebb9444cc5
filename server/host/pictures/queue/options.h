#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "render/gl/renderer.h"

namespace orrery::server {

class EnvironmentLibrary;
class RenderWorkers;

struct RenderQueueOptions {
  using MakeRenderer = std::function<absl::StatusOr<std::unique_ptr<render::Renderer>>(
      const render::Renderer::Options&)>;

  // Its max_cache_bytes is divided among the threads.
  render::Renderer::Options renderer;
  int threads = 2;       // --render-threads: with two, one encodes while the other draws.
  int max_waiting = 64;  // --max-render-queue
  // --render-stuck-seconds: a thread that spends this long on one frame counts as stuck.
  std::chrono::duration<double> stuck_after{30};
  // --render-nice: how far below the tick's the priority of drawing is, from 0 to 19.
  int niceness = 10;
  MakeRenderer make_renderer = render::Renderer::Create;
  // With workers, no renderer starts in this process, and there are as many threads as keep the
  // workers busy.
  std::shared_ptr<RenderWorkers> workers;
  // Without it, only the built-in one can be named.
  std::shared_ptr<const EnvironmentLibrary> environments;
};

}  // namespace orrery::server
