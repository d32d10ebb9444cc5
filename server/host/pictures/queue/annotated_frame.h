#pragma once

#include <absl/status/statusor.h>

#include <stop_token>

#include "orrery/v1/render.pb.h"
#include "render/gl/renderer.h"
#include "server/host/pictures/frames/frame_content.h"

namespace orrery::server {

// Does what a posed frame's `annotate` asks. The result has no file. Its
// annotations lack what only the world knows: names, models and tags.
absl::StatusOr<v1::Picture> AnnotateFrame(const FrameContent& content, render::Renderer& renderer,
                                          const std::stop_token& stop);

}  // namespace orrery::server
