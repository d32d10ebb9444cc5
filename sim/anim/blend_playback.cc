#include "sim/anim/blend_playback.h"

#include <algorithm>
#include <cmath>

#include "sim/anim/patching.h"

namespace orrery {

Playback SteadyPlayback(const Layer& layer, const Blend::Point& point, const Rig& rig) {
  Playback playback = layer.clips[layer.lasting()];
  playback.clip = static_cast<int16_t>(point.clip);
  if (point.cycles == 0) return playback;

  const Blend& blend = *layer.blend;
  const double duration = rig.clips[point.clip].duration;
  const double ramp_end = blend.start + blend.ramp_seconds;
  const double phase = blend.PhaseAt(ramp_end) + blend.rate * (playback.start_phase - ramp_end);
  playback.start_phase = duration * (point.offset + phase / point.cycles);
  playback.speed =
      std::clamp(playback.speed * blend.rate * duration / point.cycles, -kMaxSpeed, kMaxSpeed);
  return playback;
}

RateRamp RateRamp::Of(const Layer& layer) {
  const Blend& blend = *layer.blend;
  const Playback& clock = layer.clips[layer.lasting()];
  if (blend.ramp_seconds == 0 || clock.rate() <= 0 ||
      blend.LeaderAt(blend.parameter.to).cycles == 0) {
    return {};
  }
  return {.end_time = clock.start_time +
                      (blend.start + blend.ramp_seconds - clock.start_phase) / clock.rate(),
          .seconds = blend.ramp_seconds / clock.rate(),
          .start_ratio = blend.start_rate / blend.rate};
}

double RateRamp::TimeBeforeEnd(double time) const {
  const double shortfall = 1 - start_ratio;
  const double early = end_time - time;
  if (early >= seconds * (1 - shortfall / 2)) return time - shortfall * seconds / 2;
  // The root of early = x - shortfall x^2 / (2 seconds), in the form that does not cancel.
  const double discriminant = std::max(1 - 2 * shortfall * early / seconds, 0.0);
  return end_time - 2 * early / (1 + std::sqrt(discriminant));
}

}  // namespace orrery
