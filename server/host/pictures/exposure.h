#pragma once

#include <memory>
#include <optional>

#include "orrery/v1/render.pb.h"
#include "server/host/pictures/print.h"
#include "server/host/pictures/render_workers.h"
#include "server/host/pictures/scene.h"
#include "server/host/pictures/shot.h"

namespace orrery::server {

// A picture in the making. It is drawn a frame at a time, so that a long one lets others pass.
class Exposure {
 public:
  Exposure(const Shot& shot, std::shared_ptr<SceneSource> scenes);

  // Draws the next frame. With the last one comes the picture.
  absl::StatusOr<std::optional<v1::Picture>> operator()(const Easel& easel,
                                                        const std::stop_token& stop);

 private:
  // As RenderWorkers::Order::Add.
  absl::StatusOr<std::optional<v1::Picture>> Draw(Scene& scene, const Easel& easel,
                                                  const std::stop_token& stop);
  void Describe(const Scene& scene, const v1::Picture& frame);
  v1::Picture Finish(v1::Picture last);

  Shot shot_;
  std::shared_ptr<SceneSource> scenes_;
  int drawn_ = 0;
  // The first frame starts one of the two.
  std::optional<Print> print_;
  std::unique_ptr<RenderWorkers::Order> order_;
  v1::Picture picture_;
};

}  // namespace orrery::server
