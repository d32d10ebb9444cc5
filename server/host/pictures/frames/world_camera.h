#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <span>
#include <string>

#include "render/frame/draw_list.h"
#include "server/host/pictures/camera/viewpoint.h"
#include "server/host/pictures/spec/picture_spec.h"
#include "sim/world/observer.h"

namespace orrery::server {

struct VisibleSet;

// The camera of a picture, a clip or a stream of a world. It keeps its aim from frame to frame, so
// that it does not tremble as things move, until the number of entities changes a good deal.
class WorldCamera {
 public:
  // `follow` names an entity, or is empty.
  WorldCamera(const PictureSpec& spec, std::string follow);

  const std::string& follow() const { return follow_; }

  // Whether the next Place needs a sample of the whole world to aim at.
  bool NeedsOverview() const;

  // Turns an orbiting camera to where it is so long after the first frame.
  void SetOrbitSeconds(double seconds);

  // On the world's strand. Sets the list's camera and environment. `visible` is a session's view,
  // if the picture is of one. `past` says that the world holds only the entities that were loaded
  // for the picture.
  absl::Status Place(const Observer& observer, const std::optional<VisibleSet>& visible, bool past,
                     render::DrawList& list);

  // After Place: fits the near and far planes of `camera` to `content`.
  void FitDepthTo(std::span<const Sphere> content, render::Camera& camera) const;

  // After Place: how far ahead the subject is.
  double focus() const { return aim_->focus; }

 private:
  absl::StatusOr<render::Camera> AimCamera(const Observer& observer,
                                           const std::optional<VisibleSet>& visible, bool past);
  render::Environment EnvironmentOf(const World& world) const;

  Viewpoint viewpoint_;
  Lighting lighting_;
  double aspect_;
  double orbit_degrees_per_second_;
  std::string follow_;

  // Both are relative to whatever the camera follows.
  std::optional<Aim> aim_;
  glm::dvec3 orbit_center_{0};

  size_t entities_aimed_at_ = 0;
  double orbit_degrees_ = 0;
};

}  // namespace orrery::server
