#include "render/frame/environment.h"

#include <cmath>

namespace orrery::render {

Environment Environment::ThreePointLighting(const Camera& camera) {
  const auto beside_camera = [&](double right, double up, double back) {
    return glm::vec3(
        glm::normalize(camera.right() * right + camera.up() * up - camera.forward() * back));
  };
  return {
      .sun = {beside_camera(-0.5, 0.6, 0.65), {1.0F, 0.97F, 0.92F}, 0.85F},
      .fill = {beside_camera(0.85, 0.05, 0.45), {0.9F, 0.95F, 1.0F}, 0.25F},
      .zenith = glm::vec3(1),
      .horizon = glm::vec3(0.8F),
      .ground = glm::vec3(0.35F),
      .ambience = 0.45F,
  };
}

Environment Environment::Studio(const Camera& camera) {
  Environment studio = ThreePointLighting(camera);
  studio.sun.intensity = 0.32F;
  studio.fill.intensity = 0.06F;
  studio.ambience = 1;
  const glm::dvec3 right = camera.right();
  studio.panorama_yaw_radians = static_cast<float>(std::atan2(-right.z, right.x));
  return studio;
}

Environment Environment::Outdoors() {
  return {
      .sun = {{-0.45F, 0.7F, 0.55F}, {1.0F, 0.94F, 0.82F}, 0.95F},
      .fill = {{0.6F, 0.3F, -0.7F}, {1.0F, 0.95F, 0.9F}, 0.12F},
      .zenith = {0.2F, 0.42F, 0.85F},
      .horizon = {0.7F, 0.8F, 0.9F},
      .ground = {0.36F, 0.35F, 0.3F},
      .ambience = 0.55F,
      .background = Background::kSky,
      .haze_distance = 600,
  };
}

}  // namespace orrery::render
