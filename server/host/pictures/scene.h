#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <stop_token>

#include "render/frame/draw_list.h"
#include "sim/world/lighting.h"

namespace orrery::server {

// One frame, posed and ready to draw.
struct Scene {
  render::DrawList list;
  double time = 0;
  uint64_t tick = 0;
  uint64_t revision = 0;
  int instances_left_out = 0;
};

// Where the frames of a picture come from. Render threads call it, one at a time.
class SceneSource {
 public:
  virtual ~SceneSource() = default;

  // Frames are asked for in order, from 0. A stream asks for 0 again and again.
  virtual absl::StatusOr<Scene> SceneOf(int frame, const std::stop_token& stop) = 0;
};

// `environment`, changed as `lighting` says.
render::Environment Relit(render::Environment environment, const Lighting& lighting);

}  // namespace orrery::server
