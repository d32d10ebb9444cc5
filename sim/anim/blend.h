#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <optional>

#include "sim/anim/tween.h"
#include "sim/base/shared_array.h"

namespace orrery {

inline constexpr size_t kMaxBlendPoints = 16;

// A blend space, playing: clips along one parameter that share one phase, counted in cycles. The
// phase is a function of a clock, which a Playback provides, so a blend is paused, seeked and sped
// up as a clip is.
struct Blend {
  struct Point {
    bool operator==(const Point&) const = default;

    double position = 0;  // In a locomotion, the clip's natural speed.
    double offset = 0;    // The share of the clip's duration at which a cycle starts.
    int cycles = 0;       // How many the clip lasts. With 0 it follows the clock instead.
    int clip = 0;
  };

  struct Part {
    const Point* point;
    float share;
  };

  // What makes a blend a locomotion. A pose depends on none of it.
  struct Gait {
    bool operator==(const Gait&) const = default;

    double speed = 0;  // In the model's metres a second. Negative is backward.
    double transition_seconds = 0;
  };

  // The one or two points that show at a value of the parameter. Their shares sum to 1.
  absl::InlinedVector<Part, 2> PartsAt(double value) const;
  // The one of them that shows more.
  const Point& LeaderAt(double value) const;

  double PhaseAt(double clock) const;
  double RateAt(double clock) const;
  // From 0 to the `duration` of the point's clip.
  double ClipTimeAt(const Point& point, double duration, double clock) const;

  // Moves `start` to `clock`, which changes no phase from there on.
  void Restart(double clock);
  // From `start` on, with no ramp.
  void SetRate(double cycles_per_second) {
    rate = cycles_per_second;
    start_rate = ramp_seconds = 0;
  }

  bool operator==(const Blend&) const = default;

  SharedArray<Point> points;  // By position. Never empty in a layer that has a blend.
  Tween<double> parameter;
  double phase = 0;  // At the clock time `start`.
  double start = 0;
  double rate = 0;  // Cycles for each second of the clock.
  // For `ramp_seconds` after `start` the rate goes from `start_rate` to `rate`. Both are then above
  // 0.
  double start_rate = 0;
  double ramp_seconds = 0;
  std::optional<Gait> gait;
};

}  // namespace orrery
