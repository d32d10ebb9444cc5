#pragma once

#include <memory>
#include <optional>

#include "orrery/v1/render.pb.h"
#include "render/encode/sheet.h"
#include "render/encode/webp.h"
#include "render/gl/renderer.h"
#include "server/host/pictures/scene.h"
#include "server/host/pictures/shot.h"

namespace orrery::server {

// A picture in the making. It is drawn a frame at a time, so that a long one lets others pass.
class Exposure {
 public:
  Exposure(const Shot& shot, std::shared_ptr<SceneSource> scenes);

  // Draws the next frame. With the last one comes the picture.
  absl::StatusOr<std::optional<v1::Picture>> operator()(render::Renderer& renderer,
                                                        const std::stop_token& stop);

 private:
  void Describe(const Scene& scene, const render::Frame& frame);
  absl::StatusOr<v1::Picture> Finish(const render::Frame& last);

  Shot shot_;
  std::shared_ptr<SceneSource> scenes_;
  int drawn_ = 0;
  std::optional<render::ContactSheet> sheet_;
  std::optional<render::WebpAnimation> animation_;
  v1::Picture picture_;
};

}  // namespace orrery::server
