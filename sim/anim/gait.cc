#include "sim/anim/gait.h"

#include <algorithm>
#include <cmath>

#include "sim/anim/patching.h"
#include "sim/math/ranges.h"

namespace orrery {
namespace {

// As a share of the speed, which is also how much a planted foot then slips.
constexpr double kSpeedTolerance = 0.04;
// As a share of the fastest clip's speed. Anything slower is standing still.
constexpr double kSlowestSpeed = 0.002;

// The speed that the layer's locomotion should change to, if it has one and should.
std::optional<double> NewSpeedOf(const Layer& layer, double speed) {
  if (!layer.blend->gait) return std::nullopt;
  const Blend& blend = *layer.blend;
  // A very short glide or a tiny scale could otherwise give more than a valid controller holds.
  constexpr double kFastest = kMaxMagnitude * kMaxMagnitude / 2;
  speed = std::clamp(speed, -kFastest, kFastest);
  if (std::abs(speed) < kSlowestSpeed * blend.points[blend.points.size() - 1].position) speed = 0;
  if (std::abs(speed - blend.gait->speed) <= kSpeedTolerance * std::abs(speed)) return std::nullopt;
  // A float takes half the bits in a patch.
  return static_cast<float>(speed);
}

}  // namespace

const Blend* FindLocomotion(const Controller& controller) {
  for (const Layer& layer : controller.layers) {
    if (layer.blend->gait) return &*layer.blend;
  }
  return nullptr;
}

bool NeedsNewSpeed(const Controller& controller, double speed) {
  return std::ranges::any_of(
      controller.layers, [&](const Layer& layer) { return NewSpeedOf(layer, speed).has_value(); });
}

void FollowSpeed(Controller& controller, const Rig& rig, double speed, double since) {
  for (Layer& layer : controller.layers) {
    const std::optional<double> new_speed = NewSpeedOf(layer, speed);
    if (!new_speed) continue;
    Settle(layer, rig, since);
    // A locomotion that starts on a moving entity was never standing.
    const bool is_new = layer.clips[layer.lasting()].start_time == since;
    const Fade fade = FadeFrom(since, is_new ? 0 : layer.blend->gait->transition_seconds);
    SetGaitSpeed(layer, *new_speed, fade, rig, since);
  }
}

}  // namespace orrery
