#include "server/host/pictures/camera/viewpoint.h"

#include <algorithm>
#include <limits>

#include "sim/base/error.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kShortest = 1e-6;  // Metres.
constexpr double kFovWithEye = 45;
// An orthographic camera stands so far back that the ground at the foot of its picture is ahead.
constexpr double kHeightsBack = 3;

// The points as a camera at `origin` has them: +X to its left, +Y up and +Z ahead.
std::vector<glm::dvec3> SeenFrom(const glm::dvec3& origin, const glm::dquat& facing,
                                 std::span<const glm::dvec3> points) {
  const glm::dmat3 to_camera = glm::mat3_cast(glm::conjugate(facing));
  std::vector<glm::dvec3> seen;
  seen.reserve(points.size());
  for (const glm::dvec3& point : points) seen.push_back(to_camera * (point - origin));
  return seen;
}

// The foremost eye on the Z axis for which every point is within `slopes` of the line of sight.
glm::dvec3 FitOnAxis(std::span<const glm::dvec3> points, const glm::dvec2& slopes) {
  double z = kInfinity;
  for (const glm::dvec3& point : points) {
    z = std::min(
        {z, point.z - std::abs(point.x) / slopes.x, point.z - std::abs(point.y) / slopes.y});
  }
  return {0, 0, z};
}

// The same for an eye that may also move sideways. Two opposite sides of the frustum, pushed in
// until they touch the points, meet at the best eye for that direction.
glm::dvec3 FitFreely(std::span<const glm::dvec3> points, const glm::dvec2& slopes) {
  glm::dvec2 high(-kInfinity);
  glm::dvec2 low(kInfinity);
  for (const glm::dvec3& point : points) {
    high = glm::max(high, glm::dvec2(point) - slopes * point.z);
    low = glm::min(low, glm::dvec2(point) + slopes * point.z);
  }
  const glm::dvec2 z = (low - high) / (2.0 * slopes);
  return {(low + high) / 2.0, std::min(z.x, z.y)};
}

// One direction has room to spare, and perspective leaves the points off centre in it.
glm::dvec3 Centered(glm::dvec3 eye, std::span<const glm::dvec3> points) {
  for (int pass = 0; pass < 2; ++pass) {
    Box picture;
    double nearest = kInfinity;
    for (const glm::dvec3& point : points) {
      picture.Include((point - eye) / (point.z - eye.z));
      nearest = std::min(nearest, point.z - eye.z);
    }
    eye += glm::dvec3(glm::dvec2(picture.center()) * nearest, 0);
  }
  return eye;
}

// Moves a camera that stands at the target back, until the subject fills the picture.
Aim BackAway(render::Camera camera, const Subject& subject, const Viewpoint& viewpoint,
             double aspect) {
  const Sphere whole = SphereAround(subject.points);
  std::vector<glm::dvec3> points = SeenFrom(camera.eye, camera.facing, subject.points);
  Box box;
  for (const glm::dvec3& point : points) box.Include(point);
  if (box.empty() || MaxComponent(box.size()) == 0) {
    Subject cube;
    cube.Include({whole.center - whole.radius, whole.center + whole.radius});
    return BackAway(camera, cube, viewpoint, aspect);
  }

  glm::dvec3 eye(0);
  if (camera.projection == render::Projection::kOrthographic) {
    if (!viewpoint.target) eye = box.center();
    const glm::dvec3 reach = glm::max(box.max - eye, eye - box.min);
    camera.height =
        std::max(2 * std::max(reach.y, reach.x / aspect), whole.radius / 100) / subject.fill;
    eye.z = box.min.z - kHeightsBack * viewpoint.orthographic_height.value_or(camera.height);
  } else {
    const glm::dvec2 slopes = glm::dvec2(aspect, 1) * (camera.HeightAt(1) / 2 * subject.fill);
    eye = viewpoint.target ? FitOnAxis(points, slopes) : FitFreely(points, slopes);
    eye.z = std::min(eye.z, box.min.z - whole.radius / 50);
    if (!viewpoint.target) eye = Centered(eye, points);
  }
  camera.eye += camera.facing * eye;
  return {camera, box.center().z - eye.z};
}

glm::dquat FacingAlong(const glm::dvec3& sight, const std::optional<glm::dvec3>& up) {
  if (sight == glm::dvec3(0)) return Facing({0, 0, -1});
  if (up) return Facing(sight, glm::normalize(*up));
  // Straight down, the picture is a map with -Z at the top, as the orbit's is.
  if (std::hypot(sight.x, sight.z) < 1e-6 * std::abs(sight.y)) {
    return Facing(sight, {0, 0, glm::sign(sight.y)});
  }
  return Facing(sight);
}

glm::dquat OrbitFacing(const Subject& subject, const Viewpoint& viewpoint) {
  const double yaw = viewpoint.yaw_degrees.value_or(subject.yaw_degrees);
  const double pitch =
      std::clamp(viewpoint.pitch_degrees.value_or(subject.pitch_degrees), -90.0, 90.0);
  const glm::dquat facing = glm::angleAxis(glm::radians(yaw + 180), glm::dvec3(0, 1, 0)) *
                            glm::angleAxis(glm::radians(pitch), glm::dvec3(1, 0, 0));
  return viewpoint.up ? FacingAlong(facing * glm::dvec3(0, 0, 1), viewpoint.up) : facing;
}

absl::Status CheckIfSet(std::string_view field, const std::optional<double>& value,
                        double low = -kMaxMagnitude, double high = kMaxMagnitude) {
  return value ? CheckRange(field, *value, low, high) : absl::OkStatus();
}

}  // namespace

absl::Status Viewpoint::Validate() const {
  if (eye) ORRERY_RETURN_IF_ERROR(CheckVector("eye", *eye));
  if (target) ORRERY_RETURN_IF_ERROR(CheckVector("target", *target));
  if (up) ORRERY_RETURN_IF_ERROR(Normalized("up", *up).status());
  ORRERY_RETURN_IF_ERROR(CheckIfSet("fov_degrees", fov_degrees, 0.01, 179));
  ORRERY_RETURN_IF_ERROR(CheckIfSet("yaw_degrees", yaw_degrees));
  ORRERY_RETURN_IF_ERROR(CheckIfSet("pitch_degrees", pitch_degrees));
  ORRERY_RETURN_IF_ERROR(CheckIfSet("distance", distance, kShortest));
  ORRERY_RETURN_IF_ERROR(CheckIfSet("orthographic_height", orthographic_height, kShortest));
  ORRERY_RETURN_IF_ERROR(CheckIfSet("near", near, kShortest));
  ORRERY_RETURN_IF_ERROR(CheckIfSet("far", far, near.value_or(kShortest) * 1.001));
  if (eye && (yaw_degrees || pitch_degrees || distance)) {
    return InvalidArgument("INVALID_CAMERA",
                           "eye and an orbit (yaw_degrees, pitch_degrees, distance) both place the "
                           "camera; give one or the other");
  }
  if (eye && target && glm::distance(*eye, *target) < kShortest) {
    return InvalidArgument("INVALID_CAMERA",
                           "eye and target are the same point, so the camera looks nowhere; move "
                           "one of them");
  }
  return absl::OkStatus();
}

void Subject::Include(const Box& box, const Transform& transform) {
  if (box.empty()) return;
  for (int corner = 0; corner < 8; ++corner) {
    points.push_back(transform.Apply(
        glm::mix(box.min, box.max, glm::bvec3(corner & 1, corner & 2, corner & 4))));
  }
}

Aim AimAt(const Subject& subject, const Viewpoint& viewpoint, double aspect) {
  const glm::dvec3 target =
      viewpoint.target ? *viewpoint.target : SphereAround(subject.points).center;
  const bool orthographic = viewpoint.orthographic || viewpoint.orthographic_height;
  render::Camera camera = {
      .eye = target,
      .facing = viewpoint.eye ? FacingAlong(target - *viewpoint.eye, viewpoint.up)
                              : OrbitFacing(subject, viewpoint),
      .projection =
          orthographic ? render::Projection::kOrthographic : render::Projection::kPerspective,
      .fov_degrees =
          viewpoint.fov_degrees.value_or(viewpoint.eye ? kFovWithEye : subject.fov_degrees)};

  Aim aim;
  if (viewpoint.eye || viewpoint.distance || subject.distance) {
    const double distance = viewpoint.eye        ? glm::distance(*viewpoint.eye, target)
                            : viewpoint.distance ? *viewpoint.distance
                                                 : *subject.distance;
    camera.eye = viewpoint.eye.value_or(target - camera.forward() * distance);
    aim = {camera, std::max(distance, kShortest)};
    // Either projection shows as much around the target.
    aim.camera.height = 2 * aim.focus * std::tan(glm::radians(camera.fov_degrees) / 2);
    if (orthographic && !viewpoint.eye && !viewpoint.distance) {
      const double height = viewpoint.orthographic_height.value_or(aim.camera.height);
      aim.camera.eye -= camera.forward() * (kHeightsBack * height);
    }
  } else {
    aim = BackAway(camera, subject, viewpoint, aspect);
  }
  aim.camera.height = viewpoint.orthographic_height.value_or(aim.camera.height);
  return aim;
}

render::Camera FitDepth(const Aim& aim, const Viewpoint& viewpoint,
                        std::span<const Sphere> content) {
  render::Camera camera = aim.camera;
  const glm::dvec3 forward = camera.forward();
  double nearest = kInfinity;
  double farthest = 0;
  for (const Sphere& sphere : content) {
    const double depth = glm::dot(sphere.center - camera.eye, forward);
    nearest = std::min(nearest, depth - 1.01 * sphere.radius);
    farthest = std::max(farthest, depth + 1.01 * sphere.radius);
  }
  if (farthest < kShortest * aim.focus) {
    nearest = 0;
    farthest = 2 * aim.focus;
  }
  // For a camera among things. A larger near plane gives finer depth, but must cut away neither the
  // subject nor, where a person stands, the ground.
  const double among = std::min({farthest / 4000, aim.focus / 10, std::max(0.5, aim.focus / 500)});
  camera.near = viewpoint.near.value_or(std::max(0.99 * nearest, among));
  camera.far = viewpoint.far.value_or(std::max(farthest, 1.01 * camera.near));
  if (camera.near >= camera.far) camera.near = camera.far / 4000;
  return camera;
}

Sphere SphereAround(std::span<const glm::dvec3> points) {
  Box box;
  for (const glm::dvec3& point : points) box.Include(point);
  if (box.empty()) return {.radius = 1};
  const double radius = glm::length(box.size()) / 2;
  return {box.center(), radius > 0 ? radius : 1};
}

}  // namespace orrery::server
