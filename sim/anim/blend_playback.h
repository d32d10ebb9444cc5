// A blend's clips as ordinary playbacks, for code that knows only those: markers, fading out, and
// clients that have no blend spaces.

#pragma once

#include "sim/anim/controller.h"
#include "sim/math/time.h"

namespace orrery {

// The playback that shows the same frames as a point of the layer's blend, once any ramp is over.
// It has the start share of the whole blend.
Playback SteadyPlayback(const Layer& layer, const Blend::Point& point, const Rig& rig);

// How a blend's ramp shifts the times at which its phases are reached.
struct RateRamp {
  // Of the leading point of the layer's blend.
  static RateRamp Of(const Layer& layer);

  // The world time at which the blend reaches the phase that its steady playbacks have at `time`.
  double TimeOf(double time) const { return time >= end_time ? time : TimeBeforeEnd(time); }
  double TimeBeforeEnd(double time) const;

  double end_time = -kNever;
  double seconds = 0;      // Of world time.
  double start_ratio = 1;  // The rate at its start, as a share of that at its end.
};

}  // namespace orrery
