#include "server/host/pictures/frames/world_camera.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "server/host/pictures/camera/overview.h"
#include "server/host/pictures/frames/frame_content.h"
#include "server/host/sessions/session.h"
#include "server/host/sessions/sessions.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

// How far a camera sees, in haze distances. The haze hides everything beyond that.
constexpr double kVisibility = 10;

// `viewpoint`, moved to the eye of a perspective frustum.
Viewpoint Through(const Frustum& frustum, Viewpoint viewpoint) {
  const auto& [side, other_side, bottom, top, near, far] = frustum.planes;
  const glm::dvec3 up = glm::normalize(bottom.normal - top.normal);
  const double half_fov =
      std::atan2(glm::dot(bottom.normal, near.normal), glm::dot(bottom.normal, up));
  viewpoint.eye = frustum.eye;
  viewpoint.target = frustum.eye + near.normal * (frustum.depth / 10);
  viewpoint.up = viewpoint.up.value_or(up);
  viewpoint.fov_degrees = viewpoint.fov_degrees.value_or(glm::degrees(2 * half_fov));
  return viewpoint;
}

// The subject of a picture of a session's view, relative to `origin`.
Subject SubjectOf(const Observer& observer, const VisibleSet& visible, const glm::dvec3& origin) {
  Subject subject = OverviewOf(observer, visible.slots);
  if (subject.points.empty()) subject.points = {FocusOf(visible.region)};
  for (glm::dvec3& point : subject.points) point -= origin;
  return subject;
}

// A followed entity, with as much of the view around it as leaves it easy to see.
Subject InSurroundings(Subject close_up, const Region& view) {
  const double radius = SphereAround(close_up.points).radius;
  close_up.distance = std::clamp(SizeOf(view), 3 * radius, 10 * radius);
  return close_up;
}

// `camera`, turned about the vertical through `center`.
render::Camera Orbited(render::Camera camera, const glm::dvec3& center, double degrees) {
  const glm::dquat turn = glm::angleAxis(glm::radians(degrees), glm::dvec3(0, 1, 0));
  camera.eye = center + turn * (camera.eye - center);
  camera.facing = turn * camera.facing;
  return camera;
}

bool DifferMuch(size_t a, size_t b) { return 4 * std::max(a, b) > 5 * std::min(a, b); }

double Visibility(const render::DrawList& list) {
  const bool hazy = list.environment.haze_distance > 0 && list.output == render::Output::kColor &&
                    list.quality.shading != render::Shading::kUnlit;
  return hazy ? kVisibility * list.environment.haze_distance : 1000 * kMaxMagnitude;
}

}  // namespace

WorldCamera::WorldCamera(const PictureSpec& spec, std::string follow)
    : viewpoint_(spec.viewpoint),
      lighting_(spec.lighting),
      aspect_(spec.file.aspect()),
      orbit_degrees_per_second_(spec.orbit_degrees_per_second),
      follow_(std::move(follow)) {}

bool WorldCamera::NeedsOverview() const {
  return !aim_ && follow_.empty() && viewpoint_.needs_subject();
}

void WorldCamera::SetOrbitSeconds(double seconds) {
  orbit_degrees_ = orbit_degrees_per_second_ * seconds;
}

absl::Status WorldCamera::Place(const Observer& observer, const std::optional<VisibleSet>& visible,
                                bool past, render::DrawList& list) {
  ORRERY_ASSIGN_OR_RETURN(list.camera, AimCamera(observer, visible, past));
  list.environment = EnvironmentOf(observer.world());
  list.camera.near = viewpoint_.near.value_or(0);
  list.camera.far = viewpoint_.far.value_or(Visibility(list));
  return absl::OkStatus();
}

void WorldCamera::FitDepthTo(std::span<const Sphere> content, render::Camera& camera) const {
  camera = FitDepth({camera, aim_->focus}, viewpoint_, content);
}

absl::StatusOr<render::Camera> WorldCamera::AimCamera(const Observer& observer,
                                                      const std::optional<VisibleSet>& visible,
                                                      bool past) {
  const World& world = observer.world();
  const bool sessions_camera = visible && follow_.empty() && !viewpoint_.eye && !viewpoint_.target;
  if (sessions_camera && !viewpoint_.placed() && std::holds_alternative<Frustum>(visible->region)) {
    aim_ = AimAt({}, Through(std::get<Frustum>(visible->region), viewpoint_), aspect_);
    entities_aimed_at_ = 0;
    return aim_->camera;
  }

  Slot followed = sessions_camera ? visible->followed : kNoSlot;
  if (!follow_.empty()) {
    const absl::StatusOr<Slot> found = observer.Find(follow_);
    if (!found.ok()) return Within("follow", found.status());
    followed = *found;
  }
  const glm::dvec3 origin = followed != kNoSlot ? observer.TransformOf(followed).position
                            : sessions_camera   ? FocusOf(visible->region)
                                                : glm::dvec3(0);
  // A past world holds only what the camera sees, so its size says nothing.
  const size_t entities = followed != kNoSlot ? 1
                          : visible           ? visible->slots.size()
                          : past              ? 1
                                              : world.entities().size();
  if (!aim_ || DifferMuch(entities, entities_aimed_at_)) {
    Subject subject;
    if (followed != kNoSlot) {
      subject = CloseUpOf(observer, followed);
      if (sessions_camera) subject = InSurroundings(subject, visible->region);
    } else if (viewpoint_.needs_subject()) {
      subject =
          visible ? SubjectOf(observer, *visible, origin) : OverviewOf(observer, SampleOf(world));
    }
    aim_ = AimAt(subject, viewpoint_, aspect_);
    entities_aimed_at_ = entities;
    orbit_center_ = viewpoint_.target.value_or(SphereAround(subject.points).center);
  }
  render::Camera camera = aim_->camera;
  if (orbit_degrees_ != 0) camera = Orbited(camera, orbit_center_, orbit_degrees_);
  camera.eye += origin;
  return camera;
}

render::Environment WorldCamera::EnvironmentOf(const World& world) const {
  render::Environment environment = render::Environment::Outdoors();
  // Seen from afar, or modelled in centimetres, the subject would be lost in the usual haze.
  environment.haze_distance =
      std::max(environment.haze_distance, static_cast<float>(8 * aim_->focus));
  if (aim_->camera.projection == render::Projection::kOrthographic) environment.haze_distance = 0;
  Lighting lighting = world.lighting();
  lighting.Override(lighting_);
  return WithLighting(environment, lighting);
}

}  // namespace orrery::server
