// Lights and surroundings. Colours are linear, and directions are in world space.

#pragma once

#include <cstdint>

#include "render/frame/camera.h"
#include "sim/math/vectors.h"

namespace orrery::render {

// A light so far away that its rays are parallel.
struct Light {
  bool operator==(const Light&) const = default;

  glm::vec3 direction{0, 1, 0};  // Towards the light. Any length but zero.
  glm::vec3 color{1};
  float intensity = 1;  // At 1, a matte surface that faces it shows about its own colour.
};

// kSky shows the draw list's panorama if `shows_panorama` is set.
enum class Background : uint8_t { kTransparent, kColor, kSky, kLast = kSky };

// Render workers get its members by position, so add new ones at the end.
struct Environment {
  // For one model: neutral lights that stand beside `camera`, and a transparent background.
  static Environment ThreePointLighting(const Camera& camera);
  // The same with weaker lights, to go with the studio's panorama, which it turns to `camera`.
  static Environment Studio(const Camera& camera);
  // For a world: an afternoon sun, a blue sky and light haze.
  static Environment Outdoors();

  bool operator==(const Environment&) const = default;

  Light sun;  // The key light, which casts the shadows.
  Light fill{.intensity = 0};
  // The sky lights everything from all round, and metals reflect it, whatever the background is.
  glm::vec3 zenith{1};
  glm::vec3 horizon{1};
  glm::vec3 ground{1};
  float ambience = 0.5F;  // How strongly the sky or the panorama lights the scene.
  Background background = Background::kTransparent;
  glm::vec3 background_color{1};
  // Metres at which haze hides half of a surface, or 0 for clear air. Haze has the colour of the
  // horizon, or of a plain background.
  float haze_distance = 0;
  float exposure = 1;              // Multiplies the light on every lit surface.
  float panorama_yaw_radians = 0;  // Turns the draw list's panorama about +Y.
  bool shows_panorama = false;
  // A level square that shows nothing but the contact shadow of what stands on it. Its radius is
  // half a side, or 0 for no floor.
  glm::dvec3 floor_center{0};
  double floor_radius = 0;
};

}  // namespace orrery::render
