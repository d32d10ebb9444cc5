#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "render/frame/draw_list.h"
#include "sim/anim/controller.h"
#include "sim/world/entities/lighting.h"

namespace orrery::server {

// One frame, ready to pose and draw.
struct FrameContent {
  // An instance that is not at rest.
  struct Animation {
    size_t instance = 0;
    Controller controller;
  };

  // What to say about the frame, in place of its picture.
  struct Annotate {
    std::vector<int> instances;  // Those to describe if they show, in rising order.
    bool joints = false;
  };

  // Evaluates `animations` into the list's poses. The process that draws calls it, because
  // controllers take far fewer bytes to send than poses.
  void EvaluatePoses();

  render::DrawList list;
  std::vector<ModelRef> models;  // The instances', once each.
  std::vector<Animation> animations;
  double pose_time = 0;  // The world time at which to pose them.
  std::optional<Annotate> annotate;

  // The environment whose panorama the list still lacks, or empty. Finding it may take long, so
  // it is not done on a world's strand.
  std::string environment;
  bool environment_is_worlds = false;  // Otherwise the request names it.

  // Reported with the picture, and not needed to draw it.
  double time = 0;
  uint64_t tick = 0;
  uint64_t revision = 0;
  bool extrapolated = false;  // Into the past.
  int instances_left_out = 0;
};

// Where the frames of a picture come from. Render threads call it, one at a time.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  // Frames are asked for in order, from 0. A stream, or a retry, asks for 0 again.
  virtual absl::StatusOr<FrameContent> ContentOf(int frame, const std::stop_token& stop) = 0;
};

// `environment`, changed as `lighting` says.
render::Environment WithLighting(render::Environment environment, const Lighting& lighting);

}  // namespace orrery::server
