#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "server/host/pictures/frames/frame_content.h"
#include "server/host/pictures/spec/picture_spec.h"
#include "sim/anim/controller.h"
#include "sim/model/model.h"
#include "sim/model/pose.h"

namespace orrery::server {

// The frames of one model by itself: at rest, playing a clip or on a turntable. All frames have one
// camera, which fits them all.
class ModelFrames final : public FrameSource {
 public:
  // Also settles the frames and their rate in `spec`, where the request leaves those to the clip.
  // It is quick: nothing is posed until a frame is asked for.
  static absl::StatusOr<std::shared_ptr<ModelFrames>> Create(ModelRef model,
                                                             const v1::ThumbnailRequest& request,
                                                             const PictureLimits& limits,
                                                             PictureSpec& spec);

  // The panorama that the request's lighting names.
  void set_panorama(std::shared_ptr<const render::Panorama> panorama) {
    panorama_ = std::move(panorama);
  }

  absl::StatusOr<FrameContent> ContentOf(int frame, const std::stop_token& stop) override;

 private:
  Pose PoseAt(int frame) const;
  Transform TurnAt(int frame) const;
  absl::Status FitCamera(const std::stop_token& stop);
  void Light(render::DrawList& list) const;

  ModelRef model_;
  PictureSpec spec_;
  int clip_ = kNone;
  Controller controller_;  // It starts at world time 0.
  glm::vec4 tint_{1};
  HiddenNodes hidden_;
  bool turntable_ = false;
  int variant_ = kNone;
  std::shared_ptr<const render::Panorama> panorama_;
  bool has_floor_ = false;
  double padding_ = 0;

  // FitCamera sets these.
  std::optional<render::Camera> camera_;
  glm::dvec3 pivot_{0};  // Of the turntable: the model's middle, wherever its origin is.
  Sphere floor_;
};

}  // namespace orrery::server
