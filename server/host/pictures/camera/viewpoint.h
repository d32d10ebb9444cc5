// From what a request says about the camera, and what there is to see, to a camera.

#pragma once

#include <absl/status/status.h>

#include <optional>
#include <span>
#include <vector>

#include "render/frame/camera.h"
#include "sim/math/shapes.h"

namespace orrery::server {

// render.proto describes each field.
struct Viewpoint {
  absl::Status Validate() const;

  // Whether it says anything of where the camera stands or looks.
  bool placed() const { return eye || target || yaw_degrees || pitch_degrees || distance; }
  // Whether it leaves any of that to a Subject.
  bool needs_subject() const { return !eye || !target; }

  std::optional<glm::dvec3> eye;
  std::optional<glm::dvec3> target;
  std::optional<glm::dvec3> up;
  std::optional<double> fov_degrees;
  std::optional<double> yaw_degrees;
  std::optional<double> pitch_degrees;
  std::optional<double> distance;
  bool orthographic = false;
  std::optional<double> orthographic_height;
  std::optional<double> near;
  std::optional<double> far;
};

// What a picture is of, and how best to look at it where the viewpoint does not say.
struct Subject {
  void Include(const Box& box, const Transform& transform = {});

  std::vector<glm::dvec3> points;  // All of them are in the picture.
  double fill = 0.85;              // The share of its width or height that they span.
  double yaw_degrees = 35;
  double pitch_degrees = 25;
  double fov_degrees = 45;
  std::optional<double> distance;  // From the middle of the points, instead of fitting them.
};

struct Aim {
  render::Camera camera;  // Without its near and far planes; see FitDepth.
  double focus = 1;       // How far ahead the subject is: the scale of the scene.
};

// `viewpoint` is valid. `aspect` is width over height.
Aim AimAt(const Subject& subject, const Viewpoint& viewpoint, double aspect);

// The aim's camera, with near and far planes close around `content`, unless the viewpoint sets
// them.
render::Camera FitDepth(const Aim& aim, const Viewpoint& viewpoint,
                        std::span<const Sphere> content);

// The sphere around the box around the points; a unit sphere if they have no extent.
Sphere SphereAround(std::span<const glm::dvec3> points);

}  // namespace orrery::server
