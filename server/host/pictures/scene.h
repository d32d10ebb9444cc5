#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <stop_token>
#include <vector>

#include "render/frame/draw_list.h"
#include "sim/anim/controller.h"
#include "sim/world/entities/lighting.h"

namespace orrery::server {

// One frame, ready to pose and draw.
struct Scene {
  // An instance that is not at rest.
  struct Actor {
    size_t instance = 0;
    Controller controller;
  };

  // Gives the list the actors' poses. It is left to whoever draws, which may be another process.
  void PoseActors();

  render::DrawList list;
  std::vector<ModelRef> models;  // The instances', once each.
  std::vector<Actor> actors;
  double pose_time = 0;  // The world time at which to pose them.

  // For the caller.
  double time = 0;
  uint64_t tick = 0;
  uint64_t revision = 0;
  int instances_left_out = 0;
};

// Where the frames of a picture come from. Render threads call it, one at a time.
class SceneSource {
 public:
  virtual ~SceneSource() = default;

  // Frames are asked for in order, from 0. A stream, or a retry, asks for 0 again.
  virtual absl::StatusOr<Scene> SceneOf(int frame, const std::stop_token& stop) = 0;
};

// `environment`, changed as `lighting` says.
render::Environment Relit(render::Environment environment, const Lighting& lighting);

}  // namespace orrery::server
