#include "server/host/pictures/frames/frame_content.h"

#include <cmath>

#include "sim/anim/posing.h"
#include "sim/base/workers.h"

namespace orrery::server {

void FrameContent::EvaluatePoses() {
  int matrices = 0;
  int weights = 0;
  for (const Animation& animation : animations) {
    render::Instance& instance = list.instances[animation.instance];
    const Skeleton& skeleton = instance.model->rig.skeleton;
    instance.first_matrix = matrices;
    instance.first_morph_weight = weights;
    matrices += skeleton.size();
    weights += static_cast<int>(skeleton.rest_morph_weights.size());
  }
  list.matrices.resize(matrices);
  list.morph_weights.resize(weights);

  std::vector<PoseJob> jobs;
  jobs.reserve(animations.size());
  for (const Animation& animation : animations) {
    const render::Instance& instance = list.instances[animation.instance];
    const Rig& rig = instance.model->rig;
    jobs.push_back(
        {&rig, &animation.controller, pose_time,
         std::span(list.matrices).subspan(instance.first_matrix, rig.skeleton.size()),
         std::span(list.morph_weights)
             .subspan(instance.first_morph_weight, rig.skeleton.rest_morph_weights.size())});
  }
  // The shared thread pool runs ticks at their priority, so pictures must not take it up.
  PoseBatch(jobs, Workers::Serial());
}

render::Environment WithLighting(render::Environment environment, const Lighting& lighting) {
  const auto set_color = [](glm::vec3& color, const std::optional<Color>& wanted) {
    if (wanted) color = wanted->Linear();
  };
  const auto multiply = [](float& value, const std::optional<double>& factor) {
    value *= static_cast<float>(factor.value_or(1));
  };

  if (lighting.backdrop == Lighting::Backdrop::kEnvironment) {
    environment.background = render::Background::kSky;
    environment.shows_panorama = true;
    environment.haze_distance = 0;  // It would not have the colour of what lies behind it.
  } else if (lighting.backdrop == Lighting::Backdrop::kSky &&
             environment.background != render::Background::kSky) {
    environment.background = render::Background::kSky;
    const render::Environment outdoors = render::Environment::Outdoors();
    environment.zenith = outdoors.zenith;
    environment.horizon = outdoors.horizon;
    environment.ground = outdoors.ground;
    environment.ambience = outdoors.ambience;
  } else if (lighting.backdrop == Lighting::Backdrop::kTransparent) {
    environment.background = render::Background::kTransparent;
    environment.haze_distance = 0;  // There is no horizon to fade into.
  } else if (lighting.backdrop == Lighting::Backdrop::kColor) {
    environment.background = render::Background::kColor;
  }
  if (lighting.environment && !lighting.environment->empty()) environment.ambience = 1;
  environment.panorama_yaw_radians += static_cast<float>(
      glm::radians(std::fmod(lighting.environment_yaw_degrees.value_or(0), 360)));
  set_color(environment.background_color, lighting.background_color);

  if (lighting.sun_direction) environment.sun.direction = glm::normalize(*lighting.sun_direction);
  set_color(environment.sun.color, lighting.sun_color);
  set_color(environment.zenith, lighting.sky_color);
  set_color(environment.horizon, lighting.horizon_color);
  set_color(environment.ground, lighting.ground_color);
  multiply(environment.sun.intensity, lighting.sun_intensity);
  multiply(environment.fill.intensity, lighting.fill_intensity);
  multiply(environment.ambience, lighting.ambient_intensity);
  multiply(environment.exposure, lighting.exposure);
  if (lighting.haze_distance) {
    environment.haze_distance = static_cast<float>(*lighting.haze_distance);
  }
  return environment;
}

}  // namespace orrery::server
