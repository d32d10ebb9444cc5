#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/host/pictures/frames/frame_content.h"
#include "server/host/pictures/spec/picture_spec.h"

namespace orrery::server {

struct StreamOptions {
  PictureSpec spec;  // With its fps.
  std::shared_ptr<FrameSource> source;
  bool of_session = false;     // Its pictures can change while the world's revision does not.
  std::optional<double> pace;  // If it replays the history.
  std::string lane;            // In the render queue.
};

}  // namespace orrery::server
