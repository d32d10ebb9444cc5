#include "sim/anim/blend_rates.h"

#include <algorithm>
#include <cmath>

namespace orrery {
namespace {

// One clip, played faster or slower, keeps its feet as still as it was made to. In a mix of a real
// walk and run they slip by over 20%, so two gaits are mixed only on the way from one to the other.
// These are the speeds at which that happens, between the two clips' on a logarithmic scale. They
// are apart so that a speed which wavers does not change the gait.
constexpr double kSlowDownAt = 0.45;
constexpr double kSpeedUpAt = 0.55;
// Under this share of the slowest gait's speed, the steps shrink into the clip that stands still.
constexpr double kShuffleShare = 0.1;

// 0 for a clip that follows the clock.
double CycleSeconds(const Blend::Point& point, const Rig& rig) {
  return point.cycles == 0 ? 0 : rig.clips[point.clip].duration / point.cycles;
}

double GaitParameter(const Blend& blend, double speed) {
  const auto parts = blend.PartsAt(speed);
  const double lower = parts.front().point->position;
  const double upper = parts.size() == 1 ? lower : parts[1].point->position;
  if (lower == upper) return lower;
  if (lower == 0) return std::min(speed / kShuffleShare, upper);
  const double threshold = blend.parameter.to >= upper ? kSlowDownAt : kSpeedUpAt;
  return speed >= lower * std::pow(upper / lower, threshold) ? upper : lower;
}

}  // namespace

double NaturalRate(const Blend& blend, double parameter, const Rig& rig) {
  double seconds = 0;
  double shares = 0;
  for (const auto& [point, share] : blend.PartsAt(parameter)) {
    if (point->cycles == 0) continue;
    seconds += share * CycleSeconds(*point, rig);
    shares += share;
  }
  if (seconds > 0) return shares / seconds;

  // No clip that shows has cycles. The rate is ready for the nearest one that does.
  const auto distance = [&](const Blend::Point& point) {
    return std::pair(point.cycles == 0, std::abs(point.position - parameter));
  };
  seconds = CycleSeconds(*std::ranges::min_element(blend.points, {}, distance), rig);
  return seconds > 0 ? 1 / seconds : 1;
}

GaitSetting GaitSettingFor(const Blend& blend, double speed, const Rig& rig) {
  const double parameter = GaitParameter(blend, std::abs(speed));
  double stride = 0;
  for (const auto& [point, share] : blend.PartsAt(parameter)) {
    stride += share * point->position * CycleSeconds(*point, rig);
  }
  if (stride == 0) return {parameter, 0};
  const double highest = HighestRate(blend, rig);
  // A float takes half the bits in a patch.
  return {parameter, static_cast<float>(std::clamp(speed / stride, -highest, highest))};
}

double HighestRate(const Blend& blend, const Rig& rig) {
  double highest = 0;
  for (const Blend::Point& point : blend.points) {
    const double seconds = CycleSeconds(point, rig);
    if (seconds > 0) highest = std::max(highest, 1 / seconds);
  }
  return blend.gait ? kMaxGaitSpeedup * highest : highest;
}

}  // namespace orrery
